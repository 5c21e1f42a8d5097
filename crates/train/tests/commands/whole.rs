//! All of a picture and all of a text count, unless the config asks for a crop.

use crate::workspace::{Workspace, accuracy};

/// Wide pictures of noise, whose class shows only in their first columns.
fn write_frames(here: &Workspace, depth: png::BitDepth) {
    for row in 0..120_usize {
        let value = |place: usize| match place % 48 {
            ..6 => 200 * (row % 2) as u16,
            _ => ((place * 7 + row / 2 * 31).pow(2) % 211) as u16,
        };
        let bytes =
            |place| value(place).to_be_bytes().into_iter().skip(usize::from(depth == png::BitDepth::Eight));
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 48, 24);
        encoder.set_depth(depth);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(&Vec::from_iter((0..48 * 24).flat_map(bytes)))
            .unwrap();
        here.write(&format!("frames/{}/{row:03}.png", row % 2), file);
    }
}

/// With `data.fit` at its default, and as `crop`. The runs are `whole` and `crop`.
#[track_caller]
fn assert_only_the_crop_is_blind(here: &Workspace, data: &str) {
    let [whole, crop] = [("whole", ""), ("crop", "--set data.fit=crop")].map(|(name, option)| {
        let options = "--set pinpointer.kind=none --set representation.kind=linear --set training.steps=200";
        accuracy(&here.train_own(name, data, &format!("{options} {option}")), "erm", "test")
    });
    assert!(whole == 1.0 && crop < 0.7, "{whole} and {crop}");
}

#[test]
fn a_network_of_our_own_sees_the_edges() {
    let here = Workspace::new();
    write_frames(&here, png::BitDepth::Eight);
    assert_only_the_crop_is_blind(&here, "kind = 'images'\ntrain = 'frames'");
}

#[cfg(feature = "pretrained")]
mod pretrained {
    use super::*;
    use crate::encoders::install;
    use crate::models;

    fn embedded(here: &Workspace, arguments: &str) -> (Vec<String>, String) {
        let outcome = here.run(&format!("causalrep embed {arguments}")).succeeded();
        let values = |line: &str| line.rsplit(',').next().unwrap().to_owned();
        (outcome.stdout.lines().skip(1).map(values).collect(), outcome.stderr)
    }

    #[test]
    fn an_encoder_sees_the_edges_and_the_range_of_scans_and_so_does_embed_with_a_run() {
        let here = Workspace::new();
        write_frames(&here, png::BitDepth::Sixteen);
        install(models::tiny("dinov2"), here.path("model"));
        assert_only_the_crop_is_blind(&here, "kind = 'images'\ntrain = 'frames'\nencoder = 'model'");
        let (own, notes) = embedded(&here, "frames --encoder model");
        assert!(notes.contains("crops each image") && notes.contains("contrast"), "{notes}");
        assert_ne!(own, embedded(&here, "frames --run crop").0);
        let (as_run, notes) = embedded(&here, "frames --run whole");
        assert!(as_run[0] != as_run[1] && as_run[0] != as_run[60] && !notes.contains("crops"));
        assert!(here.run("causalrep export whole --onnx m.onnx").succeeded().stdout.contains("--run"));
    }

    #[test]
    fn the_end_of_a_long_text_counts() {
        let here = Workspace::new();
        install(models::tiny("mpnet"), here.path("model"));
        let line = |row: usize| {
            let start = String::from_iter((1..7).map(|place| ["very ", "not "][row >> place & 1]));
            format!("{start}{}{},{}\n", "very ".repeat(80), ["bad ", "good "][row % 2].repeat(9), row % 2)
        };
        here.write("rows.csv", format!("text,y\n{}", String::from_iter((0..128).map(line))));
        assert_only_the_crop_is_blind(
            &here,
            "kind = 'text'\ntrain = 'rows.csv'\nlabel = 'y'\nencoder = 'model'\nwords = false",
        );
        let (own, notes) = embedded(&here, "rows.csv --encoder model");
        assert!(own[0] == own[1] && notes.contains("128 of the 128 texts are cut"), "{notes}");
        let as_run = embedded(&here, "rows.csv --run whole").0;
        assert_ne!(as_run[0], as_run[1]);
        assert_eq!(embedded(&here, "rows.csv --run crop").0, own);
    }
}
