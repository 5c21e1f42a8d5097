//! Elementwise losses and their sums, each with one launch for its gradient.

use burn::prelude::*;

use crate::kernel::Kernel;
use crate::runtime::recorded;

/// The sum over `values` of `term`, whose derivative in `values[i]` is `derivative`. The rest of `kernel` is constant.
fn summed<const D: usize>(
    kernel: Kernel,
    values: &Tensor<D>,
    term: &str,
    derivative: &'static str,
) -> Tensor<1> {
    let (kernel, count) = (kernel.reads("values", values), values.shape().num_elements());
    recorded([values.into()], kernel.clone().sum(count, term), move |scale, _| {
        [Some(kernel.clone().reads("scale", &scale).map([count], &format!("scale[0] * ({derivative})")))]
    })
}

/// Σ x².
pub fn sum_of_squares<const D: usize>(values: &Tensor<D>) -> Tensor<1> {
    summed(Kernel::on(values), values, "values[i] * values[i]", "2.0 * values[i]")
}

/// `times` Σ (output − goal)². The `goals` are constants.
pub fn squared_gaps(outputs: &Tensor<2>, goals: &Tensor<2>, times: f64) -> Tensor<1> {
    let kernel = Kernel::on(outputs).number("TIMES", times).reads("goals", goals);
    summed(
        kernel,
        outputs,
        "TIMES * (values[i] - goals[i]) * (values[i] - goals[i])",
        "2.0 * TIMES * (values[i] - goals[i])",
    )
}

/// `times` Σ softplus(logit) − goal · logit. The `goals` are constants.
pub fn bernoulli_sum(logits: &Tensor<2>, goals: &Tensor<2>, times: f64) -> Tensor<1> {
    summed(
        Kernel::on(logits).number("TIMES", times).reads("goals", goals),
        logits,
        "TIMES * (max(values[i], 0.0) - goals[i] * values[i] + log(1.0 + exp(-abs(values[i]))))",
        "TIMES * (1.0 / (1.0 + exp(min(-values[i], 80.0))) - goals[i])",
    )
}

/// The weighted mean of −log softmax, for `[n, m]` logits and one-hot outcomes, and `[n, 1]` weights.
pub fn cross_entropy(logits: &Tensor<2>, outcomes: &Tensor<2>, weights: &Tensor<2>) -> Tensor<1> {
    let [rows, classes] = logits.dims();
    let total = Kernel::on(weights).reads("weights", weights).sum(rows, "weights[i]");
    let kernel = Kernel::on(logits).sizes([("CLASSES", classes)]).reads("logits", logits).text(
        "fn normaliser(row: u32) -> f32 {
            var top = logits[row * CLASSES];
            for (var j = 1u; j < CLASSES; j++) { top = max(top, logits[row * CLASSES + j]); }
            var sum = 0.0;
            for (var j = 0u; j < CLASSES; j++) { sum += exp(logits[row * CLASSES + j] - top); }
            return top + log(sum);
        }",
    );
    let normalisers = kernel.map([rows], "normaliser(i)");
    let kernel = Kernel::on(logits)
        .sizes([("CLASSES", classes)])
        .reads("normalisers", &normalisers)
        .reads("outcomes", outcomes)
        .reads("weights", weights)
        .reads("whole", &total);
    summed(
        kernel,
        logits,
        "(normalisers[i / CLASSES] - values[i]) * outcomes[i] * weights[i / CLASSES] / whole[0]",
        "(exp(values[i] - normalisers[i / CLASSES]) - outcomes[i]) * weights[i / CLASSES] / whole[0]",
    )
}

/// The `value` of a Gaussian's `mean` and `logs` of variance, with its derivatives in each.
fn of_gaussian(
    kernel: Kernel,
    [mean, logs]: [&Tensor<2>; 2],
    value: &str,
    derivatives: [&'static str; 2],
) -> Tensor<2> {
    let (kernel, count) = (kernel.reads("mean", mean).reads("logs", logs), mean.shape().num_elements());
    recorded([mean.into(), logs.into()], kernel.clone().map(mean.dims(), value), move |gradient, _| {
        let (kernel, of_mean) = kernel.clone().reads("gradient", &gradient).writes("of_mean", [count]);
        let (kernel, of_logs) = kernel.writes("of_logs", [count]);
        let [first, second] = derivatives;
        kernel.for_each(
            count,
            &format!("of_mean[i] = gradient[i] * {first}; of_logs[i] = gradient[i] * {second};"),
        );
        [Some(of_mean), Some(of_logs)]
    })
}

/// The draw that the standard normal `noise` picks.
pub fn draw(mean: &Tensor<2>, log_variance: &Tensor<2>, noise: &Tensor<2>) -> Tensor<2> {
    let kernel = Kernel::on(mean).reads("noise", noise);
    of_gaussian(
        kernel,
        [mean, log_variance],
        "mean[i] + exp(0.5 * logs[i]) * noise[i]",
        ["1.0", "0.5 * exp(0.5 * logs[i]) * noise[i]"],
    )
}

/// From N(0, 1), value by value.
pub fn kl_divergence(mean: &Tensor<2>, log_variance: &Tensor<2>) -> Tensor<2> {
    let value = "0.5 * (mean[i] * mean[i] + exp(logs[i]) - logs[i] - 1.0)";
    of_gaussian(Kernel::on(mean), [mean, log_variance], value, ["mean[i]", "0.5 * (exp(logs[i]) - 1.0)"])
}
