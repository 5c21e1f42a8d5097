//! The built-in configs, each as its name and its text.

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!($name))),*] };
}

/// Those of single runs.
pub const RUNS: [(&str, &str); 26] = built_in![
    "adult.toml",
    "birds.toml",
    "cars3d.toml",
    "celeba.toml",
    "celeba_blond.toml",
    "colored_mnist.toml",
    "colored_mnist_10.toml",
    "counterfactual_imdb.toml",
    "counterfactual_imdb_sentences.toml",
    "counterfactual_kindle.toml",
    "dsprites.toml",
    "dsprites_full.toml",
    "dsprites_pairs.toml",
    "marked_mnist.toml",
    "mixed_sources.toml",
    "mpi3d.toml",
    "newsgroups.toml",
    "reviews_amazon.toml",
    "reviews_kindle.toml",
    "reviews_tripadvisor.toml",
    "reviews_yelp.toml",
    "scene.toml",
    "smallnorb.toml",
    "stormfront.toml",
    "toy_linear.toml",
    "unsupervised_mnist.toml",
];
/// The paper's sweeps.
pub const SWEEPS: [(&str, &str); 9] = built_in![
    "paper/autoencoders.toml",
    "paper/cars3d.toml",
    "paper/celeba.toml",
    "paper/colored_mnist.toml",
    "paper/latents.toml",
    "paper/reviews.toml",
    "paper/sentiment.toml",
    "paper/toy_linear.toml",
    "paper/unsupervised.toml",
];
