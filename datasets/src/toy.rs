//! The paper's toy linear data (section 2.4.2), as its released code makes it.

use causalrep_data::{
    DataError, Dataset, Examples, Labels, Preprocessor, Previews, Provenance, Split, Stream, Target, stream,
};
use rand::RngExt;
use rand_distr::StandardNormal;

/// The noise on each observed feature. The two causes come first, and are the noisiest.
const OBSERVATION_NOISE: [f64; 5] = [0.4, 0.4, 0.3, 0.3, 0.3];
const CAUSES: usize = 2;
const OUTCOME_NOISE: f64 = 0.1;
const TRAINING_CORRELATION: f64 = 0.95;
const OOD_CORRELATION: f64 = 0.05;

/// Five features that go together in training and part afterwards. The label is a mix of two of them, before noise.
#[derive(Debug, Clone)]
pub struct ToyLinear {
    /// In training, and in each split.
    pub rows: usize,
    /// Whether the three spurious features are left out.
    pub core_only: bool,
}

impl ToyLinear {
    /// Makes the training rows and the splits `test` and `ood`. `core_only` changes no draw.
    pub fn generate(&self, seed: u64) -> Result<Dataset, DataError> {
        let mut random = stream(seed, "toy-linear");
        let effects = [(); CAUSES].map(|()| random.random_range(0.0..10.0));
        let correlations = [TRAINING_CORRELATION, TRAINING_CORRELATION, OOD_CORRELATION];
        let mut labels = Vec::new();
        let values = correlations.map(|correlation| {
            let (values, outcomes) = self.draw(correlation, effects, &mut random);
            labels.push(Labels::Values(outcomes));
            values
        });
        let (preprocessor, inputs) = Preprocessor::fit_generated(values, self.width())?;
        let mut parts = inputs.into_iter().zip(labels).map(|(inputs, labels)| Examples { inputs, labels });
        let train =
            parts.next().ok_or_else(|| DataError::Unavailable("there are no training rows".into()))?;
        let split = |(examples, (name, correlation)): (Examples, (&str, f64))| Split {
            name: name.into(),
            description: format!("correlation {correlation}"),
            examples,
            attributes: vec![0; self.rows],
        };
        let features =
            if self.core_only { "the two causes alone" } else { "two causes and three bystanders" };
        Ok(Dataset {
            description: format!(
                "Generated linear data: {features}, y = {:.1} x[0] + {:.1} x[1]",
                effects[0], effects[1]
            ),
            notes: Vec::new(),
            target: Target::Continuous,
            attributes: vec!["all".into()],
            preprocessor,
            train,
            observed: Vec::new(),
            weights: None,
            provenance: Provenance::default(),
            previews: Previews::Inputs,
            splits: parts
                .zip([("test", TRAINING_CORRELATION), ("ood", OOD_CORRELATION)])
                .map(split)
                .collect(),
        })
    }

    fn width(&self) -> usize {
        if self.core_only { CAUSES } else { OBSERVATION_NOISE.len() }
    }

    fn draw(&self, correlation: f64, effects: [f64; CAUSES], random: &mut Stream) -> (Vec<f32>, Vec<f64>) {
        let mut normal = || random.sample::<f64, _>(StandardNormal);
        let (mut values, mut outcomes) = (Vec::new(), Vec::new());
        for _ in 0..self.rows {
            let shared = correlation.sqrt() * normal();
            let clean = OBSERVATION_NOISE.map(|_| shared + (1.0 - correlation).sqrt() * normal());
            let observed: [f64; 5] = std::array::from_fn(|j| clean[j] + OBSERVATION_NOISE[j] * normal());
            values.extend(observed[..self.width()].iter().map(|&value| value as f32));
            outcomes.push(effects[0] * clean[0] + effects[1] * clean[1] + OUTCOME_NOISE * normal());
        }
        (values, outcomes)
    }
}
