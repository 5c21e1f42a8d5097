//! A generated table: five uniform sources, mixed by a random network into noisy columns.

use causalrep_data::wording::thousands;
use causalrep_data::{DataError, Factors, Preprocessor, Sample, Stream, Unlabelled, stream};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::sampling::{Sampling, paper_levels};
use super::{MAX_ROWS, SPLITS};

const SOURCES: [&str; 5] = ["a", "b", "c", "d", "e"];
const HIDDEN: usize = 32;
const COLUMNS: usize = 50;
/// Of a column's standard deviation under independent sources, which so many rows measure.
const NOISE: f64 = 0.05;
const REFERENCE_ROWS: usize = 5000;
/// The paper's sampling gives levels.
const PAPER_LEVELS: usize = 1000;
/// Tied sources are drawn by rejection.
const MOST_TRIES: usize = 500_000_000;

type Sources = [f64; SOURCES.len()];

/// How to generate the table. Each seed draws a new mixing.
#[derive(Debug, Clone, PartialEq)]
pub struct MixedSources {
    /// How the sources depend on each other.
    pub sampling: Sampling,
    /// In training.
    pub rows: usize,
    /// In each evaluation split.
    pub test_rows: usize,
    /// The gain of the network's hidden layers.
    pub curvature: f64,
}

impl MixedSources {
    /// The training rows and two splits: "test", sampled as they are, and "independent".
    pub fn generate(&self, seed: u64) -> Result<Unlabelled, DataError> {
        self.sampling.check()?;
        if self.rows.max(self.test_rows) > MAX_ROWS {
            let problem = format!(
                "`data.rows` and `data.test_rows` may be {} at most; lower them",
                thousands(MAX_ROWS)
            );
            return Err(DataError::Unavailable(problem));
        }
        let random = &mut stream(seed, "mixing");
        let layers = [
            Layer::new([SOURCES.len(), HIDDEN], self.curvature, true, random),
            Layer::new([HIDDEN, HIDDEN], 1.5 * self.curvature, true, random),
            Layer::new([HIDDEN, COLUMNS], 1.0, false, random),
        ];
        let mix = |sources: &Sources| {
            let unit = sources.map(|source| (source - 0.5) * 12.0_f64.sqrt()).to_vec();
            layers.iter().fold(unit, |values, layer| layer.apply(&values))
        };
        let reference: Vec<Vec<f64>> = (0..REFERENCE_ROWS).map(|_| mix(&random.random())).collect();
        let moment = |j: usize, power| {
            reference.iter().map(|row| row[j].powi(power)).sum::<f64>() / REFERENCE_ROWS as f64
        };
        let spreads: Vec<f64> = (0..COLUMNS).map(|j| (moment(j, 2) - moment(j, 1).powi(2)).sqrt()).collect();

        let random = &mut stream(seed, "factors");
        let sources = [
            draw(&self.sampling, self.rows, random)?,
            draw(&self.sampling, self.test_rows, random)?,
            draw(&Sampling::Independent, self.test_rows, random)?,
        ];
        let values = sources.each_ref().map(|rows| {
            let clean = rows.iter().flat_map(|row| mix(row).into_iter().zip(&spreads));
            clean
                .map(|(value, spread)| {
                    (value / spread + NOISE * random.sample::<f64, _>(StandardNormal)) as f32
                })
                .collect()
        });
        let (preprocessor, mut inputs) = Preprocessor::fit_generated(values, COLUMNS)?;
        let train = inputs.remove(0);
        let factors = |rows: &Vec<Sources>| Factors {
            names: SOURCES.map(String::from).into(),
            values: rows.concat(),
            ordered: vec![true; SOURCES.len()],
        };
        let splits =
            SPLITS.into_iter().zip(inputs).zip(&sources[1..]).map(|(([name, description], inputs), rows)| {
                Sample {
                    name: name.into(),
                    description: description.into(),
                    inputs,
                    factors: Some(factors(rows)),
                }
            });
        Ok(Unlabelled {
            identities: Default::default(),
            description: format!(
                "Generated table: {} rows of five sources mixed into {COLUMNS} columns, {}",
                thousands(self.rows),
                self.sampling.description()
            ),
            notes: Vec::new(),
            preprocessor,
            train,
            splits: splits.collect(),
        })
    }
}

/// Each from 0 to 1.
fn draw(sampling: &Sampling, count: usize, random: &mut Stream) -> Result<Vec<Sources>, DataError> {
    if let Sampling::Paper { correlation } = *sampling {
        let levels = paper_levels(&[PAPER_LEVELS; SOURCES.len()], correlation, count, random);
        return Ok(levels
            .as_chunks()
            .0
            .iter()
            .map(|row| row.map(|level| level as f64 / PAPER_LEVELS as f64))
            .collect());
    }
    let (ties, mut rows) = (sampling.ties(&SOURCES)?, Vec::new());
    for tries in 1.. {
        let row: Sources = random.random();
        if ties.as_ref().is_none_or(|ties| random.random_bool(ties.density(|source| row[source]))) {
            rows.push(row);
        }
        // The pace so far tells early whether the limit will be passed.
        if rows.len() >= count || tries / (rows.len() + 100) > MOST_TRIES / count {
            break;
        }
    }
    let problem =
        "the sources are tied too tightly to draw so many rows; raise `data.spread`, or lower `data.rows`";
    if rows.len() < count { Err(DataError::Unavailable(problem.into())) } else { Ok(rows) }
}

struct Layer {
    /// For each output, its weights and its bias.
    units: Vec<(Vec<f64>, f64)>,
    is_hidden: bool,
}

impl Layer {
    fn new([inputs, outputs]: [usize; 2], gain: f64, is_hidden: bool, random: &mut Stream) -> Self {
        let mut normal = |spread: f64| spread * random.sample::<f64, _>(StandardNormal);
        let unit = |_| ((0..inputs).map(|_| normal(gain / (inputs as f64).sqrt())).collect(), normal(0.5));
        Self { units: (0..outputs).map(unit).collect(), is_hidden }
    }

    fn apply(&self, inputs: &[f64]) -> Vec<f64> {
        let unit = |(weights, bias): &(Vec<f64>, f64)| {
            let sum: f64 = weights.iter().zip(inputs).map(|(weight, input)| weight * input).sum();
            if self.is_hidden { (sum + bias).tanh() } else { sum }
        };
        self.units.iter().map(unit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tied_pair_has_the_gap_of_its_density_and_the_rest_are_free() {
        let tied = |spread| Sampling::Pairs { pairs: vec![["A".into(), "b".into()]], spread };
        let rows = draw(&tied(0.2), 20_000, &mut stream(0, "sources")).unwrap();
        let gap = |j: usize| rows.iter().map(|row| (row[0] - row[j]).powi(2)).sum::<f64>() / 20_000.0;
        // The gap between two uniform draws has the density 1 − |g|.
        let moment = |power| {
            let gaps = (0..1000).map(|step| (f64::from(step) + 0.5) / 1000.0);
            gaps.map(|g| g.powi(power) * (1.0 - g) * (-g * g / 0.08).exp()).sum::<f64>()
        };
        assert!(
            (gap(1) / (moment(2) / moment(0)) - 1.0).abs() < 0.03 && gap(2) > 0.14,
            "{} {}",
            gap(1),
            gap(2)
        );

        let shared = Sampling::Confounder { factor: "a".into(), spread: 0.01 };
        assert!(
            draw(&shared, 10_000, &mut stream(0, "sources")).unwrap_err().to_string().contains("data.spread")
        );
    }
}
