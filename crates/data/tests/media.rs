//! Arrays and pictures, from files that the tests write.
#![cfg(test)]

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use causalrep_data::DataError;
use tempfile::tempdir;
use zip::CompressionMethod;

fn write(dir: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    let path = dir.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn zipped(members: &[(&str, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, DataError>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words), "{message}");
}

mod arrays {
    use causalrep_data::array::{self, Array, Element};

    use super::*;

    fn npy_with(descr: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
        let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
    }

    fn npy(dtype: &str, shape: &str, values: &[u8]) -> Vec<u8> {
        npy_with(&format!("'{dtype}'"), "False", shape, values)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn safetensors() -> Vec<u8> {
        let header = r#"{"x":{"dtype":"BF16","shape":[1,2],"data_offsets":[0,4]},"y":{"dtype":"F16","shape":[1],"data_offsets":[4,6]}}"#;
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[0xc0, 0x3f, 0x00, 0xc0, 0x00, 0x38]]
            .concat()
    }

    /// The file has no extension, as only its content may count.
    fn with_array<T>(
        bytes: &[u8],
        name: Option<&str>,
        take: fn(Array) -> Result<T, DataError>,
    ) -> Result<T, DataError> {
        let dir = tempdir().unwrap();
        take(Array::open(&write(dir.path(), "data", bytes), name)?)
    }

    fn values(bytes: &[u8], name: Option<&str>) -> Result<Vec<f32>, DataError> {
        with_array(bytes, name, |mut array| array.read(usize::MAX))
    }

    fn cells(bytes: &[u8]) -> Result<Vec<String>, DataError> {
        with_array(bytes, None, Array::cells)
    }

    #[test]
    fn every_dtype_is_read_in_both_byte_orders() {
        let cases: [(&str, &[u8], f32); 11] = [
            ("b1", &[2], 1.0),
            ("u1", &[200], 200.0),
            ("i1", &[0xfe], -2.0),
            ("u2", &[1, 2], 513.0),
            ("i2", &[0, 0xff], -256.0),
            ("i4", &(-70_000i32).to_le_bytes(), -70_000.0),
            ("u8", &(1u64 << 63).to_le_bytes(), 9.223_372e18),
            ("i8", &(-5i64).to_le_bytes(), -5.0),
            ("f2", &[0x00, 0xbe], -1.5),
            ("f4", &0.1f32.to_le_bytes(), 0.1),
            ("f8", &f64::NEG_INFINITY.to_le_bytes(), f32::NEG_INFINITY),
        ];
        for (dtype, little, expected) in cases {
            let big: Vec<u8> = little.iter().rev().copied().collect();
            assert_eq!(values(&npy(&format!("<{dtype}"), "(1,)", little), None).unwrap(), [expected]);
            assert_eq!(values(&npy(&format!(">{dtype}"), "(1L,)", &big), None).unwrap(), [expected]);
        }
    }

    #[test]
    fn fortran_order_comes_out_in_c_order_chunk_by_chunk() {
        // np.arange(24).reshape(2, 3, 4).tobytes("F")
        let stored = [0, 12, 4, 16, 8, 20, 1, 13, 5, 17, 9, 21, 2, 14, 6, 18, 10, 22, 3, 15, 7, 19, 11, 23];
        let file = npy_with("'|u1'", "True", "(2, 3, 4)", &stored);
        let chunks =
            with_array(&file, None, |mut array| Ok([array.read(1)?, array.read(5)?, array.read(1)?]));
        let counting = |range: std::ops::Range<u8>| range.map(f32::from).collect::<Vec<_>>();
        assert_eq!(chunks.unwrap(), [counting(0..12), counting(12..24), vec![]]);
    }

    #[test]
    fn every_container_gives_the_same_values_across_blocks() {
        let expected: Vec<f32> = (0..300_000).map(|value| (value % 1001) as f32).collect();
        let plain =
            npy("<f4", "(100000, 3)", &expected.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<_>>());
        let members = [("arr_0.npy", plain.clone())];
        let zips =
            [CompressionMethod::STORE, CompressionMethod::DEFLATE].map(|method| zipped(&members, method));
        for file in [&plain, &gzip(&plain), &zips[0], &zips[1]] {
            assert!(values(file, None).unwrap() == expected);
        }
        assert_eq!(values(&safetensors(), Some("x")).unwrap(), [1.5, -2.0]);
        assert_eq!(values(&safetensors(), Some("y")).unwrap(), [0.5]);
        assert!(array::is_array(Path::new("X.NPY.gz")) && !array::is_array(Path::new("x.csv.gz")));
    }

    #[test]
    fn labels_keep_their_exact_text() {
        assert_eq!(cells(&npy("<i8", "(1, 1)", &i64::MAX.to_le_bytes())).unwrap(), ["9223372036854775807"]);
        let floats = [1.0f32, 0.1, -0.0].map(f32::to_le_bytes).concat();
        assert_eq!(cells(&npy("<f4", "(3,)", &floats)).unwrap(), ["1", "0.1", "0"]);
        assert_eq!(cells(&npy("|S3", "(2,)", b"cat\xc3\xa9\0")).unwrap(), ["cat", "é"]);
        assert_refused(cells(&npy("|S3", "(2,)", b"cat\xe9\0\0")), "row 2 is not valid Unicode");
        let unicode =
            npy(">U2", "(2,)", &['猫', '\0', 'o', 'x'].map(|c| u32::from(c).to_be_bytes()).concat());
        assert_eq!(cells(&unicode).unwrap(), ["猫", "ox"]);
        assert_refused(values(&unicode, None), "strings");
        assert_refused(cells(&npy("|u1", "(1, 2)", &[0, 1])), "argmax");
    }

    #[test]
    fn entries_are_found_by_name_and_pickles_are_skipped() {
        let byte = |value| npy("|u1", "(1,)", &[value]);
        let members = [
            ("X.npy", byte(1)),
            ("meta.npy", npy("|O", "()", b"pickle")),
            ("ab.npy", byte(2)),
            ("AB.npy", byte(3)),
        ];
        let file = zipped(&members, CompressionMethod::DEFLATE);
        let dir = tempdir().unwrap();
        let entries = array::entries(&write(dir.path(), "a.npz", &file)).unwrap();
        assert_eq!(entries.iter().map(|entry| &entry.name).collect::<Vec<_>>(), ["X", "ab", "AB"]);
        assert_eq!((&entries[0].shape, entries[0].element), (&vec![1], Element::Byte));
        assert_eq!(values(&file, Some("x")).unwrap(), [1.0]);
        assert_eq!(values(&file, Some("AB")).unwrap(), [3.0]);
        assert_refused(values(&file, Some("Ab")), "no entry `Ab`; choose from `X` [1], `ab`");
        assert_refused(values(&file, None), "several arrays");
        assert_refused(values(&file, Some("meta")), "entry `meta`: it holds pickled");
        assert_eq!(values(&zipped(&members[..2], CompressionMethod::STORE), None).unwrap(), [1.0]);
    }

    #[test]
    fn what_cannot_be_used_is_declined_with_a_fix() {
        let sparse = ["indices.npy", "indptr.npy", "format.npy", "shape.npy", "data.npy"]
            .map(|name| (name, npy("|u1", "(1,)", &[0])));
        for (file, words) in [
            (npy("<c8", "(1,)", &[0; 8]), "array.real"),
            (npy("|O8", "(1,)", b"pickle"), "astype(str)"),
            (npy_with("[('a', '<i4')]", "False", "(1,)", &[0; 4]), "structured"),
            (npy("<M8[ns]", "(1,)", &[0; 8]), "astype"),
            (npy("<f4", "()", &[0; 4]), "single value"),
            (npy("<f4", "(999999999, 0)", &[]), "empty"),
            (npy("<f8", "(2,)", &[1.0, 1e39].map(f64::to_le_bytes).concat()), "row 2 holds 1e39"),
            (zipped(&sparse, CompressionMethod::STORE), "toarray"),
            (b"a,b\n1,2\n".to_vec(), "numpy.save"),
        ] {
            assert_refused(values(&file, None), words);
        }
    }

    #[test]
    fn a_false_header_is_refused_on_opening() {
        let huge = npy("<f8", "(1000000000, 1000000)", &[0; 8]);
        let nested = format!("{}1{}", "(".repeat(20_000), ",)".repeat(20_000));
        for file in [
            gzip(&huge),
            zipped(&[("x.npy", huge.clone())], CompressionMethod::DEFLATE),
            huge,
            npy("<f8", "(4294967296, 4294967296)", &[]),
            npy("<f8", &nested, &[]),
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(),
            b"\xff\xff\xff\xff\0\0\0\0{}".to_vec(),
        ] {
            assert_refused(with_array(&file, None, |_| Ok(())), "save or copy the file again");
        }
    }

    #[test]
    fn a_cut_altered_or_overlong_file_is_an_error() {
        let plain = npy("|u1", "(6,)", b"values");
        let mut stored = zipped(&[("x.npy", plain.clone())], CompressionMethod::STORE);
        for file in [&plain, &gzip(&plain), &stored, &safetensors()] {
            for length in 0..file.len() {
                assert!(values(&file[..length], Some("x")).is_err(), "{length} of {}", file.len());
            }
        }
        let place = stored.windows(6).position(|window| window == b"values").unwrap();
        stored[place] ^= 1;
        assert_refused(values(&stored, None), "checksum");
        assert_refused(values(&plain.repeat(2), None), "goes on after");
    }
}

mod pictures {
    use causalrep_data::ImageShape;
    use causalrep_data::pictures::{
        Fit, Picture, Rendering, decode_all, in_folders, list, natural_shape, reshape,
    };
    use image::{DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, RgbImage, RgbaImage};

    use super::*;

    fn shape(height: usize, width: usize, channels: usize) -> ImageShape {
        ImageShape { height, width, channels }
    }

    fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        image.into().write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    fn grey(height: u32, width: u32, bytes: &[u8]) -> Vec<u8> {
        encoded(GrayImage::from_raw(width, height, bytes.to_vec()).unwrap(), ImageFormat::Png)
    }

    fn decoded(bytes: &[u8], shape: ImageShape) -> Result<Vec<u8>, DataError> {
        Picture::file(write(tempdir().unwrap().path(), "a.jpg", bytes)).decode(shape, Fit::Whole)
    }

    #[test]
    fn formats_are_recognised_by_content() {
        for format in [ImageFormat::Png, ImageFormat::Bmp, ImageFormat::WebP, ImageFormat::Jpeg] {
            let file = encoded(RgbImage::from_pixel(9, 7, [200, 100, 50].into()), format);
            let pixel = decoded(&file, shape(1, 1, 3)).unwrap();
            assert!(pixel.iter().zip([200, 100, 50]).all(|(found, wanted)| found.abs_diff(wanted) <= 2));
            assert_refused(decoded(&file[..file.len() - 20], shape(1, 1, 3)), "a.jpg: it ");
        }
    }

    #[test]
    fn depth_alpha_and_channels_are_converted() {
        let deep = encoded(ImageBuffer::from_pixel(1, 1, Luma([100u16 * 257])), ImageFormat::Png);
        assert_eq!(decoded(&deep, shape(1, 1, 3)).unwrap(), [100; 3]);
        let clear = encoded(RgbaImage::from_pixel(1, 1, [255, 0, 55, 51].into()), ImageFormat::Png);
        assert_eq!(decoded(&clear, shape(1, 1, 3)).unwrap(), [255, 204, 215]);
        // Pillow's convert("L") gives 124.
        assert_eq!(reshape(&[200, 100, 50], shape(1, 1, 3), shape(1, 1, 1), Fit::Whole), [124]);
        assert_eq!(reshape(&[200, 100], shape(1, 1, 2), shape(1, 1, 3), Fit::Whole), [200, 100, 0]);
    }

    #[test]
    fn a_rendering_is_chosen_by_every_picture_of_a_dark_set() {
        let dir = tempdir().unwrap();
        let set = |brightest: u8| {
            // The second picture is not among the 100 that are sampled.
            let level = |row: usize| if row == 1 { brightest } else { 1 };
            let picture =
                |row| Picture::file(write(dir.path(), &format!("{row}.png"), &grey(1, 2, &[0, level(row)])));
            Rendering::fit(&Vec::from_iter((0..300).map(picture))).unwrap()
        };
        assert_eq!(serde_json::to_value(set(2)).unwrap()["white"], 2);
        assert!(set(200).is_usual());
        assert_eq!(decoded(&grey(1, 2, &[0, 1]), shape(1, 2, 1)).unwrap(), [0, 1]);
    }

    #[test]
    fn resizing_takes_the_whole_or_the_centre_then_averages_or_interpolates() {
        let wide = [9, 0, 30, 90, 9, 9, 60, 60, 240, 9, 9, 60, 60, 240, 9];
        // By hand: the top left covers 1.5 x 1.5 pixels, so (0 + 15 + 30 + 15) / 2.25 = 26.7.
        assert_eq!(reshape(&wide, shape(3, 5, 1), shape(2, 2, 1), Fit::Crop), [27, 107, 60, 180]);
        // The whole of it covers 2.5 x 1.5, so (9 + 15 + (9 + 60 + 30) / 2) / 3.75 = 19.6.
        assert_eq!(decoded(&grey(3, 5, &wide), shape(2, 2, 1)).unwrap(), [20, 68, 40, 112]);
        assert_eq!(
            reshape(&[0, 100], shape(1, 2, 1), shape(2, 4, 1), Fit::Whole),
            [0, 25, 75, 100].repeat(2)
        );
        let dir = tempdir().unwrap();
        let picture = Picture::file(write(dir.path(), "a.png", &grey(3, 5, &wide)));
        assert_eq!(picture.clone().cropped(1).decode(shape(1, 1, 1), Fit::Whole).unwrap(), [60]);
        assert_eq!(picture.clone().cropped(99).decode(shape(1, 1, 1), Fit::Whole).unwrap(), [93]);
        assert_refused(picture.decode(shape(0, 1, 1), Fit::Whole), "data.resolution");
    }

    #[test]
    fn a_photograph_is_turned_upright() {
        let mut file = Vec::new();
        let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 100);
        // Orientation 6: the left edge is the top.
        encoder
            .set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec())
            .unwrap();
        encoder
            .encode_image(&GrayImage::from_fn(16, 8, |x, _| [if x < 8 { 0 } else { 200 }].into()))
            .unwrap();
        assert_eq!(decoded(&file, shape(2, 1, 1)).unwrap(), [0, 200]);
    }

    #[test]
    fn a_false_size_is_refused_before_decoding() {
        let mut file = encoded(RgbImage::new(1, 1), ImageFormat::Bmp);
        file[18..26].copy_from_slice(&[60_000u32.to_le_bytes(); 2].concat());
        assert_refused(decoded(&file, shape(1, 1, 1)), "limit of 1 GiB");
    }

    #[test]
    fn a_folder_and_its_zip_list_alike_without_stray_files() {
        let members = [
            ("pets/dog/b.PNG", grey(1, 1, &[40])),
            ("pets/cat-2/unnamed", grey(1, 1, &[30])),
            ("pets/cat/z.png", grey(1, 1, &[20])),
            ("pets/cat/deep/a.jpeg", grey(1, 1, &[10])),
            ("pets/cat/._z.png", vec![0]),
            ("pets/.thumbnails/a.png", vec![0]),
            ("pets/cat/notes.txt", b"BMI".to_vec()),
            ("__MACOSX/pets/cat/z.png", vec![0]),
        ];
        let dir = tempdir().unwrap();
        for (name, bytes) in &members {
            write(dir.path(), name, bytes);
        }
        let zip = write(dir.path(), "pets.zip", &zipped(&members, CompressionMethod::DEFLATE));
        for path in [dir.path().join("pets"), zip] {
            let (pictures, folders) = in_folders(&path).unwrap();
            assert_eq!(folders, [&["cat", "deep"][..], &["cat"], &["cat-2"], &["dog"]]);
            assert!(Path::new(&pictures[3].name()).ends_with("pets/dog/b.PNG"));
            let images = decode_all(&pictures, shape(1, 1, 1), Fit::Whole).unwrap();
            assert_eq!([0, 1, 2, 3].map(|row| images.image(row)[0]), [10, 20, 30, 40]);
        }
        assert_refused(in_folders(&dir.path().join("pets/dog")), "b.PNG: it has no class");
        assert_refused(list(&dir.path().join("pets/cat/notes.txt")), "not an image");
        assert_refused(list(tempdir().unwrap().path()), "holds no");
    }

    #[test]
    fn the_first_unsupported_or_corrupt_image_is_named() {
        let dir = tempdir().unwrap();
        write(dir.path(), "a.png", &grey(1, 1, &[9]));
        write(dir.path(), "b.TIF", b"II*\0");
        write(dir.path(), "c.png", b"");
        let pictures = list(dir.path()).unwrap();
        assert_refused(
            decode_all(&pictures, shape(1, 1, 1), Fit::Whole),
            "b.TIF: it is not a JPEG, PNG, BMP or WebP",
        );
        assert_refused(natural_shape(&pictures[2..]), "c.png: it is empty");
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_but_not_in_circles() {
        let dir = tempdir().unwrap();
        write(dir.path(), "root/cat/a.png", &[]);
        write(dir.path(), "elsewhere/b.png", &[]);
        for (target, link) in [
            ("..", "root/cat/up"),
            ("../elsewhere", "root/dog"),
            (".", "elsewhere/again"),
            ("../root", "elsewhere/back"),
        ] {
            std::os::unix::fs::symlink(target, dir.path().join(link)).unwrap();
        }
        let found = in_folders(&dir.path().join("root")).unwrap();
        assert_eq!(found.1, [["cat"], ["dog"]]);
    }

    #[test]
    fn the_natural_shape_is_the_median_and_grey_only_if_all_are() {
        let dir = tempdir().unwrap();
        let picture = |name, width, height, colour: [u8; 3]| {
            let file = encoded(RgbImage::from_pixel(width, height, colour.into()), ImageFormat::Png);
            Picture::file(write(dir.path(), name, &file))
        };
        let mut pictures =
            vec![picture("a", 2, 9, [7; 3]), picture("b", 4, 3, [8; 3]), picture("c", 90, 5, [9; 3])];
        assert_eq!(natural_shape(&pictures).unwrap(), shape(5, 4, 1));
        pictures[0] = picture("a", 2, 9, [7, 7, 8]);
        assert_eq!(natural_shape(&pictures).unwrap(), shape(5, 4, 3));
        assert_refused(natural_shape(&[]), "no images");
    }
}
