use causalrep_data::table::TableOptions;
use causalrep_data::{read_codes, read_factors, read_matrix};

use crate::npy::{bytes, floats, npy, zip};
use crate::support::{Folder, assert_refused, names};

fn factors_in(
    path: &std::path::Path,
    entry: Option<&str>,
) -> Result<causalrep_data::Factors, causalrep_data::DataError> {
    read_factors(path, entry, &[], &Default::default())
}

#[test]
fn codes_keep_their_precision_and_lose_row_numbers_and_ignored_columns() {
    let folder = Folder::new();
    let read = |path: &_, ignore: &str| read_codes(path, None, &names(ignore), &TableOptions::default(), 9);
    let table = folder.write("z.csv", ",0,1,id\n0,1.0000000001,1e300,a\n1,2.5,3.5,b\n");
    assert_eq!(read(&table, "ID").unwrap(), (names("0,1"), vec![1.0000000001, 1e300, 2.5, 3.5]));
    assert_refused(read(&table, "0"), &["line 2", "`id`"]);
    let values = [1e300, f64::NAN, 0.1, 0.2, 0.3, 0.4].into_iter().flat_map(f64::to_le_bytes);
    let archive =
        zip(&folder, "z.npz", &[("y.npy", bytes(&[2], &[0, 1])), ("z.npy", npy("<f8", &[2, 3], values))]);
    assert_eq!(read(&archive, "z2").unwrap(), (names("z1,z3"), vec![1e300, 0.1, 0.2, 0.4]));
    assert_refused(read(&archive, "z1"), &["[0, 1] is not finite"]);
    ["z0", "z4", "1"].into_iter().for_each(|name| assert_refused(read(&archive, name), &["z1 to z3"]));
    assert_refused(read_matrix(&archive, 9), &["[0, 0] is too large"]);
}

#[test]
fn factors_are_amounts_or_coded_categories() {
    let folder = Folder::new();
    let table = folder.write("f.csv", ",kind,size,Shape\n0,dog,1.5,2\n1,Cat,2.5,0\n2,cat,9,1\n");
    let factors = factors_in(&table, None).unwrap();
    assert_eq!((factors.names, factors.ordered), (names("kind,size,Shape"), vec![false, true, false]));
    assert_eq!(factors.values, [1.0, 1.5, 2.0, 0.0, 2.5, 0.0, 0.0, 9.0, 1.0]);
    assert_refused(factors_in(&folder.write("f.csv", "a,b\n1,2\n3,\n"), None), &["line 3", "missing"]);
    assert_refused(
        factors_in(&folder.write("f.csv", "a,b\n1,2\n3,4\n5,x\n"), None),
        &["line 4", "not a number"],
    );

    let latents = bytes(&[2, 6], &[0, 1, 2, 3, 4, 5, 0, 2, 3, 4, 5, 6]);
    let archive =
        zip(&folder, "f.npz", &[("y.npy", floats(&[2], &[0.5, 1.0])), ("latents_classes.npy", latents)]);
    assert_eq!(factors_in(&archive, None).unwrap().names, names("shape,scale,orientation,x,y"));
    assert_eq!(factors_in(&archive, Some("y")).unwrap().values, [0.5, 1.0]);
    assert_refused(factors_in(&archive, Some("f")), &["no entry `f`", "`y`"]);
}
