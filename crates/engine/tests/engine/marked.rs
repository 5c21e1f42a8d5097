//! A generated table, whose `site` goes with the label in training and against it in the test.

use std::fmt::Write;
use std::path::Path;

use causalrep_engine::Config;
use rand::{RngExt, SeedableRng};

/// Writes it into `folder`, and gives a config that names the site.
pub fn table(folder: &Path, settings: &[&str]) -> Config {
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
    for (name, agreement) in [("train.csv", 0.9), ("test.csv", 0.1)] {
        let mut text = String::from("a,b,echo,site,y\n");
        for _ in 0..1500 {
            let [a, b, noise, blur]: [f64; 4] = [(); 4].map(|()| random.random_range(-1.0..1.0));
            let y = a + b + 0.8 * noise > 0.0;
            let site = y == random.random_bool(agreement);
            let echo = 4.0 * f64::from(site) + blur;
            writeln!(text, "{a},{b},{echo},{},{}", ["north", "south"][usize::from(site)], u8::from(y))
                .unwrap();
        }
        std::fs::write(folder.join(name), text).unwrap();
    }
    let text = "backend = 'cpu'\n[data]\nkind = 'table'\ntrain = 'train.csv'\ntest = 'test.csv'\nlabel = 'y'\n\
                [pinpointer]\nkind = 'observed'\ncolumns = ['site']";
    std::fs::write(folder.join("c.toml"), text).unwrap();
    Config::load(&folder.join("c.toml"), &Vec::from_iter(settings.iter().map(|&own| own.to_owned()))).unwrap()
}

/// A column of a CSV file.
pub fn column(file: &Path, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let place = reader.headers().unwrap().iter().position(|own| own == name).unwrap();
    reader.records().map(|row| row.unwrap()[place].to_owned()).collect()
}
