//! What was found, as the description and the tensors of a file.

use std::collections::BTreeMap;

use causalrep_data::Target;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::Affine;
use causalrep_runs::shortcuts::{ChancesKind, ShortcutsRecord};
use causalrep_runs::{ModelFile, StoredTensor};

use super::chances::Chances;
use super::{Found, LinearErasure};
use crate::pinpoint::broad::Clusterings;
use crate::pinpoint::projection::Projection;

const SHARES: &str = "classes.shares";
const SCALES: &str = "classes.scales";
const CHANCES: &str = "chances";
const NEARNESS: &str = "clusters";
const AXES: &str = "projection.axes";
const RARITIES: &str = "projection.rarities";
const ERASURE: [&str; 3] = ["erasure.centre", "erasure.read", "erasure.write"];

fn of_matrix(matrix: &Matrix) -> StoredTensor {
    StoredTensor {
        shape: vec![matrix.nrows(), matrix.ncols()],
        values: linalg::gather(matrix, 0..matrix.nrows()),
    }
}

fn of_vector(values: &[f64]) -> StoredTensor {
    StoredTensor::vector(values.iter().map(|&value| value as f32).collect())
}

fn of_affine(name: &str, Affine { weight, bias }: &Affine) -> [(String, StoredTensor); 2] {
    [(format!("{name}.weight"), of_matrix(weight)), (format!("{name}.bias"), of_vector(bias))]
}

impl Found {
    pub fn stored(&self) -> (ShortcutsRecord, BTreeMap<String, StoredTensor>) {
        let mut tensors = BTreeMap::from([
            (SHARES.into(), of_vector(&self.shares)),
            (SCALES.into(), of_vector(&self.scales)),
        ]);
        for (place, estimator) in self.estimators.iter().enumerate() {
            tensors.extend(of_affine(&format!("shortcut.{place}"), estimator));
        }
        let chances = match &self.chances {
            Chances::Constant => ChancesKind::Constant,
            Chances::Counted(table) => {
                tensors.insert(CHANCES.into(), of_matrix(table));
                ChancesKind::Counted
            }
            Chances::Modelled(map) => {
                tensors.extend(of_affine(CHANCES, map));
                ChancesKind::Modelled
            }
            Chances::Clusters(own) => {
                tensors.extend(of_affine(NEARNESS, &own.nearness));
                tensors.extend([
                    (CHANCES.into(), of_matrix(&own.chances)),
                    (AXES.into(), of_matrix(&own.projection.axes)),
                ]);
                tensors.extend(
                    own.projection
                        .rarities
                        .clone()
                        .map(|values| (RARITIES.into(), StoredTensor::vector(values))),
                );
                ChancesKind::Clusters(own.sizes.clone())
            }
        };
        if let Some(LinearErasure { centre, read, write }) = self.erasure.clone() {
            tensors.extend(
                ERASURE.map(String::from).into_iter().zip([centre, read, write].map(StoredTensor::vector)),
            );
        }
        let (factors, edges) = (self.factors.clone(), self.edges.clone());
        (ShortcutsRecord { factors, chances, max_weight: self.max_weight, edges }, tensors)
    }

    /// What `file` holds, or what is wrong with it.
    pub fn load(file: &ModelFile, record: &ShortcutsRecord, target: &Target) -> Result<Self, String> {
        let ShortcutsRecord { factors, chances, max_weight, edges } = record.clone();
        let width = file.preprocessor.width();
        let classes = if let Target::Classes(names) = target { names.len() } else { edges.len() + 1 };
        let last_axis =
            |name: &str| file.tensors.get(name).and_then(|own| own.shape.last().copied()).unwrap_or(0);
        let vector = |name: &str, size| {
            Ok::<Vec<f64>, String>(file.values(name, &[size])?.into_iter().map(f64::from).collect())
        };
        let matrix = |name: &str, shape: [usize; 2]| match shape.contains(&0) {
            true => Err(format!("{name} is empty")),
            false => Ok(linalg::from_rows(&file.values(name, &shape)?, shape[1])),
        };
        let affine = |name: &str, shape: [usize; 2]| {
            Ok::<_, String>(Affine {
                weight: matrix(&format!("{name}.weight"), shape)?,
                bias: vector(&format!("{name}.bias"), shape[1])?,
            })
        };
        let mut estimators = Vec::new();
        for (place, factor) in factors.iter().enumerate() {
            let name = format!("shortcut.{place}");
            let columns = if factor.values.is_empty() {
                last_axis(&format!("{name}.bias"))
            } else {
                factor.values.len()
            };
            estimators.push(affine(&name, [width, columns])?);
        }
        let (widths, shares) = (estimators.iter().map(|own| own.bias.len()), vector(SHARES, classes)?);
        let chances = match chances {
            ChancesKind::Constant => Chances::Constant,
            ChancesKind::Counted => {
                Chances::Counted(matrix(CHANCES, [widths.fold(1, usize::saturating_mul), classes])?)
            }
            ChancesKind::Modelled => Chances::Modelled(affine(CHANCES, [widths.sum(), classes])?),
            ChancesKind::Clusters(sizes) => {
                let total =
                    if sizes.contains(&0) { 0 } else { sizes.iter().copied().fold(0, usize::saturating_add) };
                let rarities = file
                    .tensors
                    .contains_key(RARITIES)
                    .then(|| file.values(RARITIES, &[width]))
                    .transpose()?;
                Chances::Clusters(Box::new(Clusterings {
                    projection: Projection { axes: matrix(AXES, [width, last_axis(AXES)])?, rarities },
                    nearness: affine(NEARNESS, [last_axis(AXES), total])?,
                    sizes,
                    chances: matrix(CHANCES, [classes, total])?,
                    shares: shares.clone(),
                }))
            }
        };
        let erasure = || {
            let (columns, [centre, read, write]) = (file.preprocessor.units().len().max(1), ERASURE);
            let size = [last_axis(read) / columns * columns];
            Ok::<_, String>(LinearErasure {
                centre: file.values(centre, &[columns])?,
                read: file.values(read, &size)?,
                write: file.values(write, &size)?,
            })
        };
        let erasure = file.tensors.contains_key(ERASURE[0]).then(erasure).transpose()?;
        Ok(Self {
            factors,
            estimators,
            chances,
            shares,
            scales: vector(SCALES, classes)?,
            max_weight,
            edges,
            erasure,
        })
    }
}
