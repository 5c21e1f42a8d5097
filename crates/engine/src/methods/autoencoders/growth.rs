//! Opening the latents one after another.
//!
//! With every latent open from the start, a VAE spreads one factor over several, as the harmonics that
//! PCA finds. A latent that is alone for a while has to follow its factor from end to end.

/// A latent's KL weight when it opens. At full weight it would collapse before the decoder had heard it.
const FIRST_CHARGE: f64 = 0.05;

/// The weight of each latent's KL term when a `done` share of the steps are taken; 0 while it is closed.
/// All have opened by the share `growth`, the later ones in quicker succession.
pub(super) fn charges(latents: usize, growth: f64, done: f64) -> Vec<f32> {
    let start = |latent: usize| growth * (latent as f64 / latents as f64).powf(0.75);
    let charge = |latent: usize| match (done - start(latent)) / (start(latent + 1) - start(latent)) {
        _ if done >= growth => 1.0,
        since if since < 0.0 => 0.0,
        since => since.clamp(FIRST_CHARGE, 1.0) as f32,
    };
    (0..latents).map(charge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latents_open_in_order_and_all_end_at_full_weight() {
        let open = |done| charges(6, 0.5, done).iter().take_while(|&&charge| charge > 0.0).count();
        let counts: Vec<usize> = (0..=50).map(|step| open(f64::from(step) / 100.0)).collect();
        assert!(counts.is_sorted() && (1..=6).all(|count| counts.contains(&count)), "{counts:?}");
        assert_eq!(charges(3, 0.5, 0.5), [1.0; 3]);
        assert_eq!(charges(3, 0.0, 0.0), [1.0; 3]);
    }
}
