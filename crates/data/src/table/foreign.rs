//! Formats that are mistaken for tables, each with a way to convert it.

const TORCH: &str = "it is a PyTorch file, and pickles are never opened; save its tensors with `safetensors.torch.save_file` or `numpy.savez`";
const PICKLE: &str = "it is a Python pickle, and those are never opened; load it, and save it with `to_parquet` or `numpy.savez`";
const R: &str = "it is an R data file; load it in R, and save it with `write.csv`";
const ARROW: &str = "it is an Arrow (Feather) file; load it, and save it with `to_parquet`";
const SPREADSHEET: &str = "it is a spreadsheet of a kind that is not read; save it as .xlsx or CSV";
const SEQUENCES: &str =
    "it holds FASTA or FASTQ sequences; one-hot encode them, and save them with `numpy.savez`";

/// These have no start of their own, or share it.
const BY_EXTENSION: [(&str, &str); 8] = [
    ("pt pth ckpt", TORCH),
    (
        "h5ad",
        "it is an AnnData file; save `anndata.read_h5ad(path).to_df()`, joined with its `obs`, with `to_parquet`",
    ),
    ("pkl pickle joblib", PICKLE),
    ("rds rda rdata", R),
    ("arrow feather", ARROW),
    ("ods xlsb numbers", SPREADSHEET),
    (
        "sas7bdat xpt dta sav",
        "it is a SAS, Stata or SPSS file; load it with pandas or `pyreadstat`, and save it with `to_parquet`",
    ),
    ("fa fasta fna faa fq fastq", SEQUENCES),
];

const BY_START: [(&[u8], &str); 16] = [
    (b"PK\x03\x04", "it is a zip archive; unpack it, and name the table in it"),
    (b"\x93NUMPY", "it is a NumPy array, not a table; set `data.kind = \"array\"`"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"),
    (b"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"),
    (b"BZh91AY", "it is compressed with bzip2; unpack it, or use gzip"),
    (b"ARROW1", ARROW),
    (
        b"\x89HDF",
        "it is an HDF5 file; load it with `h5py` or pandas, and save it with `numpy.savez` or `to_parquet`",
    ),
    (b"\x80\x04\x95", PICKLE),
    (b"\x80\x05\x95", PICKLE),
    (b"MATLAB ", "it is a MATLAB file; load it with `scipy.io.loadmat`, and save it with `numpy.savez`"),
    (
        b"SQLite format",
        "it is an SQLite database; load a table with `pandas.read_sql`, and save it with `to_parquet`",
    ),
    (
        b"%%MatrixMarket",
        "it is a Matrix Market file; load it with `scipy.io.mmread`, and give it to the Python estimator",
    ),
    (
        b"!Series_",
        "it is a GEO series matrix; load it with `pandas.read_table(path, comment=\"!\", index_col=0).T`, add a label, and save it with `to_csv`",
    ),
    (b"%PDF-", "it is a PDF, not a table; export the table as CSV"),
    (b"<!DOCTYPE html", "it is a web page, not a table; download the raw file"),
    (b"version https://git-lfs", "it is a Git LFS pointer, not the data; run `git lfs pull`"),
];

/// What to tell the user of a file with this `extension` and these first bytes.
pub(super) fn by_start(extension: &str, start: &[u8]) -> Option<&'static str> {
    let is_other = start.contains(&0) || start.starts_with(b">") || start.starts_with(b"@");
    let named = BY_EXTENSION.iter().find(|(all, _)| is_other && all.split(' ').any(|own| own == extension));
    let starts_with =
        |magic: &[u8]| start.get(..magic.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(magic));
    named
        .map(|(_, problem)| *problem)
        .or_else(|| BY_START.iter().find(|(magic, _)| starts_with(magic)).map(|(_, problem)| *problem))
}

/// The same of a text file, by its first `line` that is no comment.
pub(super) fn by_line(line: &str) -> Option<&'static str> {
    let words = Vec::from_iter(line.split(' ').take(4));
    let is_entry = |word: &&str| {
        word.split_once(':')
            .is_some_and(|(index, value)| index.parse::<u32>().is_ok() && value.parse::<f64>().is_ok())
    };
    match words[..] {
        [first, ..] if first.eq_ignore_ascii_case("@relation") => Some(
            "it is an ARFF file; load it with `scipy.io.arff.loadarff`, and save it with pandas' `to_csv`",
        ),
        [first, _, ..] if first.starts_with("__label__") && !line.contains('\t') && !first.contains(',') => {
            Some(
                "it is in fastText's format; replace the first space of each line by a tab, as `sed 's/ /\\t/'` does",
            )
        }
        [label, ref entries @ ..]
            if entries.len() == 3 && label.parse::<f64>().is_ok() && entries.iter().all(is_entry) =>
        {
            Some(
                "it is in LIBSVM's format; load it with `sklearn.datasets.load_svmlight_file`, and give it to the Python estimator",
            )
        }
        _ => None,
    }
}
