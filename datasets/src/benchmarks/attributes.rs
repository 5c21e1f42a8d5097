//! CelebA's attribute table: the official text file, or Kaggle's CSV of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use causalrep_data::DataError;

/// The official file has 27 MB.
const MAX_BYTES: u64 = 256 << 20;

/// Which attributes each face has.
pub(super) struct Attributes {
    pub names: Vec<String>,
    /// By the number in the image's name.
    pub faces: BTreeMap<u32, Vec<bool>>,
}

impl Attributes {
    pub fn read(path: &Path) -> Result<Self, DataError> {
        let damaged = |problem: String| DataError::file(path, format!("{problem}; download the file again"));
        if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
            return Err(damaged("is too large to be CelebA's attribute table".into()));
        }
        let text = fs::read_to_string(path).map_err(|error| damaged(format!("cannot be read ({error})")))?;
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let mut lines = lines.by_ref().filter(|(_, line)| cells(line).next().is_some()).peekable();
        // The official file starts with its number of rows, which a subset may leave as it was.
        lines.next_if(|(_, line)| line.trim().parse::<usize>().is_ok());
        let mut names: Vec<String> = cells(lines.next().unwrap_or_default().1).map(str::to_owned).collect();
        // Only the CSV names the column of file names.
        if lines.peek().is_some_and(|(_, line)| line.contains(',')) && !names.is_empty() {
            names.remove(0);
        }
        let mut faces = BTreeMap::new();
        for (number, line) in lines {
            let mut row = cells(line);
            let face = row.next().and_then(image_number);
            let values: Option<Vec<bool>> = row
                .map(|cell| match cell {
                    "1" => Some(true),
                    "-1" | "0" => Some(false),
                    _ => None,
                })
                .collect();
            let Some((face, values)) = face.zip(values.filter(|values| values.len() == names.len())) else {
                return Err(damaged(format!(
                    "line {number} is not an image name and a 1 or -1 for each attribute in the header"
                )));
            };
            faces.insert(face, values);
        }
        if faces.is_empty() {
            return Err(damaged("lists no images".into()));
        }
        Ok(Self { names, faces })
    }

    /// The attribute `name`, in any letter case and with spaces for underscores.
    pub fn find(&self, name: &str, key: &str) -> Result<usize, DataError> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let wanted = plain(name);
        self.names.iter().position(|known| plain(known) == wanted).ok_or_else(|| {
            // "Earrings" is further from Wearing_Earrings than from Bangs, so a part of a name goes first.
            let distance = |known: &&String| {
                let known = plain(known);
                (!known.contains(&wanted), strsim::damerau_levenshtein(&known, &wanted))
            };
            let closest = self.names.iter().min_by_key(distance).map_or("", String::as_str);
            DataError::Unavailable(format!(
                "`{key}`: CelebA has no attribute `{name}`; did you mean `{closest}`? It has {}",
                self.names.join(", ")
            ))
        })
    }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ',']).map(|cell| cell.trim_matches('"')).filter(|cell| !cell.is_empty())
}

/// The 17 of `img_align_celeba/000017.jpg`.
pub(super) fn image_number(name: &str) -> Option<u32> {
    name.rsplit_once('.')?.0.rsplit(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
