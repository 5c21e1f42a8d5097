//! Where the Hugging Face hub and its cache are, as its own tools find them.

use std::path::PathBuf;
use std::time::Duration;

use causalrep_data::cache_dir;

/// Told what is being done, how much of it is done, and the total (0 if unknown).
pub type Progress = Box<dyn Fn(&str, u64, u64) + Send + Sync>;

/// Where models come from, and where they and their embeddings are kept. A cache that is missing or cannot be
/// written keeps nothing.
#[derive(Clone)]
pub struct Hub {
    /// The address of the hub.
    pub endpoint: String,
    /// The access token, for private and gated models.
    pub token: Option<String>,
    /// Whether to use the caches only.
    pub offline: bool,
    /// How long the hub may stay silent.
    pub patience: Duration,
    /// Hugging Face's cache of models, which Python's libraries share.
    pub shared_cache: Option<PathBuf>,
    /// Our own, for embeddings, and for models whose commit is not known.
    pub cache: Option<PathBuf>,
}

impl Hub {
    /// From the `HF_` variables, the token that `hf auth login` stores, and [`cache_dir`].
    pub fn from_environment() -> Self {
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse::<u16>().ok());
        let caches = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = path("HF_HOME").or(caches.map(|caches| caches.join("huggingface")));
        let in_home = |name| home.as_ref().map(|home| home.join(name));
        let stored_token =
            || trimmed(std::fs::read_to_string(path("HF_TOKEN_PATH").or(in_home("token"))?).ok()?);
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            token: variable("HF_TOKEN")
                .or_else(|| variable("HUGGING_FACE_HUB_TOKEN"))
                .or_else(stored_token)
                .filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            offline: is_on("HF_HUB_OFFLINE") || is_on("TRANSFORMERS_OFFLINE"),
            patience: Duration::from_secs(seconds.filter(|&seconds| seconds > 0).unwrap_or(60).into()),
            shared_cache: path("HF_HUB_CACHE").or(path("HUGGINGFACE_HUB_CACHE")).or(in_home("hub")),
            cache: cache_dir().ok(),
        }
    }
}

fn trimmed(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn variable(name: &str) -> Option<String> {
    trimmed(std::env::var(name).ok()?)
}

/// With `~` and any `$VARIABLE` expanded, which no shell does in a quoted value or a container's settings.
fn path(name: &str) -> Option<PathBuf> {
    let home = || std::env::home_dir()?.into_os_string().into_string().ok();
    Some(shellexpand::full_with_context_no_errors(&variable(name)?, home, variable).as_ref().into())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "on" | "yes" | "true"))
}
