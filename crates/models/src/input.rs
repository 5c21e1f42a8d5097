//! A batch on the device.

use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;

/// The rows that a network reads.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "there is one for each step; only a GPU build has large ones")]
pub enum Input {
    /// `[n, inputs]`
    Dense(Tensor<2>),
    /// Rows that are mostly zero.
    Sparse {
        /// n.
        count: usize,
        /// The row, the column and the value of each entry that is not zero.
        entries: Vec<(usize, usize, f32)>,
        /// Where they are wanted.
        device: Device,
    },
}

impl From<Tensor<2>> for Input {
    fn from(rows: Tensor<2>) -> Self {
        Self::Dense(rows)
    }
}

impl Input {
    /// `count` rows from their entries: row, column and value.
    pub fn sparse(count: usize, entries: Vec<(usize, usize, f32)>, device: &Device) -> Self {
        Self::Sparse { count, entries, device: device.clone() }
    }

    /// The rows, of `width` columns, with their zeros written out.
    pub fn dense(self, width: usize) -> Tensor<2> {
        match self {
            Self::Dense(rows) => rows,
            Self::Sparse { count, entries, device } => {
                let mut values = vec![0.0; count * width];
                entries.into_iter().for_each(|(row, column, value)| values[row * width + column] += value);
                Tensor::from_data(TensorData::new(values, [count, width]), &device)
            }
        }
    }

    /// The rows times `weight`, `[inputs, outputs]`. Sparse rows cost O(entries · outputs).
    pub(crate) fn times(self, weight: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Dense(rows) => rows.matmul(weight),
            Self::Sparse { count, entries, .. } if causalrep_gpu::serves(&weight) => {
                causalrep_gpu::sparse_product(count, &entries, &weight)
            }
            Self::Sparse { count, mut entries, device } => {
                // Some backends cannot hold an empty tensor.
                if entries.is_empty() {
                    entries.push((0, 0, 0.0));
                }
                let indices = |part: fn(&(usize, usize, f32)) -> usize| {
                    let indices: Vec<i32> = entries.iter().map(|entry| part(entry) as i32).collect();
                    Tensor::<1, Int>::from_data(TensorData::new(indices, [entries.len()]), &device)
                };
                let values: Vec<f32> = entries.iter().map(|entry| entry.2).collect();
                let values = Tensor::<2>::from_data(TensorData::new(values, [entries.len(), 1]), &device);
                let terms = weight.clone().select(0, indices(|entry| entry.1)) * values;
                let sums = Tensor::zeros([count, weight.dims()[1]], &device);
                sums.select_assign(0, indices(|entry| entry.0), terms, IndexingUpdateOp::Add)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sparse_rows_give_the_dense_product_and_its_gradient() {
        let device = Device::flex().autodiff();
        let dense = Tensor::from_floats([[0.0, 2.0, 0.0, 1.0], [0.0; 4], [3.0, 4.0, 0.0, 0.0]], &device);
        let sparse = Input::sparse(3, vec![(0, 1, 2.0), (0, 3, 1.0), (2, 0, 3.0), (2, 1, 4.0)], &device);
        assert_eq!(sparse.clone().dense(4).into_data(), dense.to_data());
        let [expected, found] = [Input::Dense(dense), sparse].map(|input| {
            let weight =
                Tensor::<2>::from_floats([[1.0, -1.0], [2.0, 0.5], [7.0, 7.0], [-3.0, 4.0]], &device)
                    .require_grad();
            let output = input.times(weight.clone());
            let gradient = weight.grad(&output.clone().square().sum().backward()).unwrap();
            [output.into_data(), gradient.into_data()].map(|data| data.iter::<f32>().collect::<Vec<_>>())
        });
        assert_eq!(found, expected);
    }
}
