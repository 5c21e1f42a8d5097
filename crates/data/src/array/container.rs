//! Recognises an array file by its content, and finds the arrays in it.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::Metadata;
use zip::ZipArchive;

use super::encoding::{Encoding, Kind};
use super::{Entry, Layout, Refusal, npy, npz};
use crate::error::DataError;
use crate::inflation;

/// The limit in the format's specification.
const MAX_SAFETENSORS_HEADER_BYTES: u64 = 100_000_000;
const MAX_LISTED: usize = 20;

enum Format {
    /// `most`: the most bytes that it can be, once inflated.
    Npy {
        most: u64,
    },
    Npz(ZipArchive<BufReader<File>>),
    /// `start`: where the values begin.
    Safetensors {
        tensors: Metadata,
        start: u64,
    },
}

pub(super) struct Container<'a> {
    path: &'a Path,
    format: Format,
    names: Vec<String>,
}

impl<'a> Container<'a> {
    pub fn open(path: &'a Path) -> Result<Self, DataError> {
        if path.is_dir() {
            return Err(DataError::file(path, "it is a folder; name a .npy, .npz or .safetensors file"));
        }
        let file = File::open(path).map_err(|error| {
            DataError::file(path, format!("it cannot be opened ({error}); check the path"))
        })?;
        let (format, names) = recognise(file).map_err(|refusal| refusal.at(path, ""))?;
        Ok(Self { path, format, names })
    }

    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// The arrays that can be read, with their indices. If there are none, the error says why.
    pub fn usable(&mut self) -> Result<Vec<(usize, Entry)>, DataError> {
        let (mut usable, mut first_declined) = (Vec::new(), None);
        for index in 0..self.names.len() {
            let name = self.names[index].clone();
            match self.values(index) {
                Ok((Layout { shape, encoding, .. }, _)) => {
                    usable.push((index, Entry { name, shape, element: encoding.element() }));
                }
                Err(declined @ Refusal::Declined(_)) => {
                    first_declined.get_or_insert_with(|| declined.at(self.path, &name));
                }
                Err(damaged) => return Err(damaged.at(self.path, &name)),
            }
        }
        if usable.is_empty() {
            return Err(first_declined.unwrap_or_else(|| DataError::file(self.path, "it holds no arrays")));
        }
        Ok(usable)
    }

    /// The index of the array `name`, exactly or else uniquely ignoring case; or of the only array.
    pub fn find(&mut self, name: Option<&str>) -> Result<usize, DataError> {
        if matches!(self.format, Format::Npy { .. }) {
            return Ok(0);
        }
        if let Some(name) = name {
            if let Some(index) = self.names.iter().position(|other| other == name) {
                return Ok(index);
            }
            let folded = name.to_lowercase();
            let mut alike = (0..self.names.len()).filter(|&index| self.names[index].to_lowercase() == folded);
            if let (Some(index), None) = (alike.next(), alike.next()) {
                return Ok(index);
            }
        }
        let usable = self.usable()?;
        let problem = match (name, usable.as_slice()) {
            (None, [(index, _)]) => return Ok(*index),
            (None, _) => "it holds several arrays".into(),
            (Some(name), _) => format!("it has no entry `{name}`"),
        };
        let listed =
            usable.iter().take(MAX_LISTED).map(|(_, entry)| format!("`{}` {:?}", entry.name, entry.shape));
        let listed = listed.collect::<Vec<_>>().join(", ");
        let more = if usable.len() > MAX_LISTED { ", ..." } else { "" };
        Err(DataError::file(
            self.path,
            format!(
                "{problem}; choose from {listed}{more} (`data.array` names the inputs, `data.label` the labels)"
            ),
        ))
    }

    /// The layout of array `index`, and a stream of its values.
    pub fn values(&mut self, index: usize) -> Result<(Layout, Box<dyn Read>), Refusal> {
        let after_header = |(mut source, most): (Box<dyn Read>, u64)| {
            npy::header(&mut source).map(|(layout, used)| (layout, source, most.saturating_sub(used)))
        };
        let (layout, source, most) = match &mut self.format {
            Format::Npy { most } => {
                after_header((inflation::inflated(BufReader::new(File::open(self.path)?))?, *most))?
            }
            Format::Npz(archive) => after_header(npz::member(self.path, archive, index)?)?,
            Format::Safetensors { tensors, start } => {
                let tensor =
                    tensors.info(&self.names[index]).ok_or(io::Error::from(io::ErrorKind::NotFound))?;
                let encoding = tensor_encoding(tensor.dtype)?;
                let (from, to) = (tensor.data_offsets.0 as u64, tensor.data_offsets.1 as u64);
                let mut file = File::open(self.path)?;
                file.seek(SeekFrom::Start(*start + from))?;
                let source: Box<dyn Read> = Box::new(BufReader::new(file.take(to - from)));
                (Layout { shape: tensor.shape.clone(), encoding, fortran: false }, source, to - from)
            }
        };
        let shape = &layout.shape;
        if shape.is_empty() {
            return Err(Refusal::Declined(
                "it is a single value; save an array with a row for each example".into(),
            ));
        }
        if shape.contains(&0) {
            return Err(Refusal::Declined(format!("it is empty: its shape is {shape:?}")));
        }
        let needed = shape
            .iter()
            .fold(layout.encoding.size as u64, |bytes, &length| bytes.saturating_mul(length as u64));
        if needed > most {
            return Err(Refusal::Damaged(format!(
                "it is cut short: its shape {shape:?} needs {needed} bytes"
            )));
        }
        inflation::check(self.path.metadata()?.len(), needed).map_err(Refusal::Damaged)?;
        Ok((layout, source))
    }
}

fn recognise(file: File) -> Result<(Format, Vec<String>), Refusal> {
    let bytes = file.metadata()?.len();
    let mut file = BufReader::new(file);
    let unknown = |problem: &str| {
        Err(Refusal::Declined(format!("{problem}; save the data with `numpy.save` or `numpy.savez`")))
    };
    match file.fill_buf()? {
        start if start.starts_with(npy::MAGIC) => Ok((Format::Npy { most: bytes }, vec![String::new()])),
        // First, as the length of the header can look like any of the short signatures below.
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => safetensors_header(file, bytes),
        [0x1f, 0x8b, ..] => {
            Ok((Format::Npy { most: bytes.saturating_mul(npz::MAX_INFLATION) }, vec![String::new()]))
        }
        [b'P', b'K', ..] => zip_directory(file),
        [0x80, 2..=5, ..] => unknown("it is a Python pickle, which is never loaded"),
        [] => unknown("it is empty"),
        _ => unknown("it is not a .npy, .npz or safetensors file"),
    }
}

fn zip_directory(file: BufReader<File>) -> Result<(Format, Vec<String>), Refusal> {
    let archive = ZipArchive::new(file)
        .map_err(|error| Refusal::Damaged(format!("it is cut short or damaged ({error})")))?;
    let names: Vec<String> = archive
        .file_names_raw()
        .map(|name| String::from_utf8_lossy(name.strip_suffix(b".npy").unwrap_or(name)).into_owned())
        .collect();
    let has = |wanted: &[&str]| wanted.iter().all(|&name| names.iter().any(|other| other == name));
    if has(&["format", "shape", "data"])
        && [&["indptr"], &["row"], &["coords"], &["offsets"]].iter().any(|index| has(*index))
    {
        let problem = "it is a SciPy sparse matrix; save it with `numpy.save(path, matrix.toarray())`";
        return Err(Refusal::Declined(problem.into()));
    }
    if names.iter().any(|name| name.ends_with("/data.pkl")) {
        let problem =
            "it is a PyTorch pickle, which is never loaded; save it with `safetensors.torch.save_file`";
        return Err(Refusal::Declined(problem.into()));
    }
    Ok((Format::Npz(archive), names))
}

fn safetensors_header(mut file: BufReader<File>, bytes: u64) -> Result<(Format, Vec<String>), Refusal> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > bytes.min(MAX_SAFETENSORS_HEADER_BYTES) {
        return Err(Refusal::Damaged(format!(
            "it is cut short or damaged: its header claims {length} bytes"
        )));
    }
    let tensors: Metadata = serde_json::from_reader(file.take(length))
        .map_err(|error| Refusal::Damaged(format!("its header is not valid ({error})")))?;
    let start = 8 + length;
    let expected = start.saturating_add(tensors.data_len() as u64);
    if bytes < expected {
        return Err(Refusal::Damaged(format!("it is cut short: it has {bytes} bytes, expected {expected}")));
    }
    let mut names = tensors.offset_keys();
    names.sort();
    Ok((Format::Safetensors { tensors, start }, names))
}

fn tensor_encoding(dtype: Dtype) -> Result<Encoding, Refusal> {
    let kind = match dtype {
        Dtype::BOOL => Kind::Bool,
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Kind::Unsigned,
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Kind::Signed,
        Dtype::F16 | Dtype::F32 | Dtype::F64 => Kind::Float,
        Dtype::BF16 => Kind::BrainFloat,
        _ => {
            return Err(Refusal::Declined(format!(
                "its dtype {dtype:?} is not supported; save it as float32"
            )));
        }
    };
    Ok(Encoding { kind, size: dtype.bitsize() / 8, big_endian: false })
}
