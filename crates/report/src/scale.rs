//! Axes: from values to SVG coordinates, with round ticks.

#[derive(Debug)]
pub(crate) struct Tick {
    pub at: f64,
    pub label: String,
}

#[derive(Debug)]
pub(crate) struct Scale {
    low: f64,
    high: f64,
    step: f64,
    pixels: [f64; 2],
}

impl Scale {
    /// A scale that covers `values` in about four round steps, drawn from `pixels[0]` to `pixels[1]`.
    pub fn covering(values: impl IntoIterator<Item = f64>, pixels: [f64; 2]) -> Self {
        // The span between larger values could overflow.
        let finite = values.into_iter().filter(|value| value.abs() <= f32::MAX.into());
        let (low, high) = finite
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default();
        let span = if high - low > 1e-9 * high.abs().max(1.0) { high - low } else { high.abs().max(1.0) };
        let unit = 10_f64.powf((span / 5.0).log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|size| size * unit * 5.0 >= span).unwrap_or(10.0);
        let low = (low / step).floor() * step;
        Self { low, high: ((high / step).ceil() * step).max(low + step), step, pixels }
    }

    /// The coordinate of `value`, to a tenth of a pixel.
    pub fn at(&self, value: f64) -> f64 {
        let [from, to] = self.pixels;
        ((from + (to - from) * (value - self.low) / (self.high - self.low)) * 10.0).round() / 10.0
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let (first, last) = ((self.low / self.step).round() as i64, (self.high / self.step).round() as i64);
        let tick = |value: f64| Tick { at: self.at(value), label: format!("{value:.decimals$}") };
        (first..=last).map(|index| tick(index as f64 * self.step)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64]) -> Vec<String> {
        Scale::covering(values.iter().copied(), [0.0, 100.0])
            .ticks()
            .into_iter()
            .map(|tick| tick.label)
            .collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(&[-0.13, 0.21]), ["-0.2", "-0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&[100.0, 1700.0]), ["0", "500", "1000", "1500", "2000"]);
    }

    #[test]
    fn one_value_or_none_still_gives_an_axis() {
        assert_eq!(labels(&[0.0]), ["0.0", "0.2"]);
        assert_eq!(labels(&[f64::NAN]), ["0.0", "0.2"]);
    }
}
