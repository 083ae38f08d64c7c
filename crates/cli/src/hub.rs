//! Finding a model by its name on the Hugging Face hub, with `huggingface_hub`'s cache and variables.
//!
//! In the cache, `models--OWNER--NAME/refs/main` holds a commit, and `snapshots/COMMIT/` its files.

use crate::signals::remove_drafts_on_signals;
use lexloom::unstable::core::files::write_atomically;
use lexloom::{Error, ErrorKind, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

const FILE: &str = "tokenizer.json";
const MAX_RENAMES: usize = 5;
const DEFAULT_TIMEOUT_SECONDS: u32 = 10;

/// The file or folder that a MODEL stands for: itself if it exists, or else its copy in the cache.
pub fn locate(model: &Path) -> Result<PathBuf> {
    let Err(missing) = model.metadata() else { return Ok(model.into()) };
    let name = match model.to_str() {
        Some(name) if missing.kind() == std::io::ErrorKind::NotFound && is_model_name(name) => name,
        _ => return Err(Error::from(missing).in_file(model.display())),
    };
    let repository = Repository::named(name);
    let failure = match repository.fetch() {
        Ok(path) => return Ok(path),
        Err(error) => error,
    };
    // Whatever kept the hub from answering, the copy from the last download will do.
    repository.cached().ok_or_else(|| {
        let message = format!("there is no such file or folder, and {failure}");
        Error::new(ErrorKind::Invalid, message).in_file(name)
    })
}

fn is_offline() -> bool {
    if variable("HF_HUB_OFFLINE").is_some() {
        is_true("HF_HUB_OFFLINE")
    } else {
        is_true("TRANSFORMERS_OFFLINE")
    }
}

/// Whether the hub could have a model of this name. The name of a missing file is never sent there.
fn is_model_name(name: &str) -> bool {
    const FILE_ENDINGS: [&str; 4] = [".json", ".txt", ".model", ".tiktoken"];
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_part = |part: &str| {
        part.starts_with(is_word)
            && part.ends_with(is_word)
            && part.chars().all(|c| is_word(c) || c == '-' || c == '.')
    };
    let lower = name.to_ascii_lowercase();
    name.split('/').count() <= 2
        && name.split('/').all(is_part)
        && !name.contains("--")
        && !name.contains("..")
        && !lower.contains(".model.v")
        && !FILE_ENDINGS.iter().any(|ending| lower.ends_with(ending))
}

/// One model on the hub.
struct Repository {
    /// A file's address is this, a revision and the file's name.
    url: String,
    /// The model's folder in the cache.
    folder: PathBuf,
}

impl Repository {
    fn named(name: &str) -> Self {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let cache = path_in("HF_HUB_CACHE").or_else(|| path_in("HUGGINGFACE_HUB_CACHE"));
        let cache = cache.unwrap_or_else(|| hub_home().join("hub"));
        Self {
            url: format!("{}/{name}/resolve", endpoint.trim_end_matches('/')),
            folder: cache.join(format!("models--{}", name.replace('/', "--"))),
        }
    }

    fn file_at(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit).join(FILE)
    }

    fn cached(&self) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        Some(self.file_at(&commit)).filter(|path| path.is_file())
    }

    /// Asks for the newest commit, and downloads its file unless the cache has it.
    fn fetch(&self) -> Result<PathBuf> {
        if is_offline() {
            let message = "it is not in the hub's cache, and the hub is set to be offline";
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        remove_drafts_on_signals();
        let agent = agent();
        let commit = self.newest_commit(&agent)?;
        let path = self.file_at(&commit);
        if !path.is_file() {
            let request = agent.get(format!("{}/{commit}/{FILE}", self.url));
            let mut body = send(request, "HF_HUB_DOWNLOAD_TIMEOUT", 10)?.into_body().into_reader();
            save(&path, &mut body)?;
        }
        if self.cached().as_ref() != Some(&path) {
            // Failure is ignored, so that a read-only cache can be used.
            _ = save(&self.folder.join("refs/main"), &mut commit.as_bytes());
        }
        Ok(path)
    }

    fn newest_commit(&self, agent: &Agent) -> Result<String> {
        let mut url = format!("{}/main/{FILE}", self.url);
        // The hub names the commit even when it redirects to the store for large files. A redirect
        // without a commit means that the model was renamed, and is followed within the same host.
        for _ in 0..MAX_RENAMES {
            let response = send(agent.head(&url), "HF_HUB_ETAG_TIMEOUT", 0)?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            let is_hash =
                |text: &&str| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
            if let Some(commit) = header("x-repo-commit").filter(is_hash) {
                return Ok(commit.into());
            }
            let Some(location) = header("location").filter(|path| path.starts_with('/')) else {
                break;
            };
            let origin: Vec<_> = url.split('/').take(3).collect();
            url = origin.join("/") + location;
        }
        Err(Error::new(ErrorKind::Invalid, format!("{url} does not answer as the hub does")))
    }
}

fn agent() -> Agent {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum ciphers, but builds in seconds where aws-lc takes minutes"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider.into()).build())
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .user_agent(concat!("lexloom/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}

/// Sends `request`. `timeout_variable` may say for how many seconds the hub can be silent.
fn send(
    mut request: RequestBuilder<ureq::typestate::WithoutBody>,
    timeout_variable: &str,
    max_redirects: u32,
) -> Result<Response<Body>> {
    let seconds = variable(timeout_variable).and_then(|value| value.parse::<u32>().ok());
    let seconds = seconds.filter(|&seconds| seconds > 0).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    let timeout = Some(Duration::from_secs(seconds.into()));
    if let Some(token) = token() {
        request = request.header("authorization", format!("Bearer {token}"));
    }
    let config = request.config().max_redirects(max_redirects);
    let config = config.timeout_resolve(timeout).timeout_connect(timeout).timeout_per_read(timeout);
    config.build().call().map_err(|error| {
        let message = match error {
            ureq::Error::StatusCode(status @ (401 | 403 | 404)) => format!(
                "the hub has no such model with a {FILE} (HTTP {status}); a private or gated one needs HF_TOKEN"
            ),
            _ => format!("the hub cannot be reached: {error}"),
        };
        Error::new(ErrorKind::Invalid, message)
    })
}

fn save(path: &Path, contents: &mut impl std::io::Read) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder.display()))?;
    write_atomically(path, |out| Ok(std::io::copy(contents, out).map(drop)?))
}

/// The user's access token, from the places where `huggingface_hub` looks for it.
fn token() -> Option<String> {
    if is_true("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    let stored = || {
        fs::read_to_string(path_in("HF_TOKEN_PATH").unwrap_or_else(|| hub_home().join("token")))
            .ok()
    };
    let token =
        variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN")).or_else(stored)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn hub_home() -> PathBuf {
    let caches = || {
        path_in("XDG_CACHE_HOME")
            .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"))
    };
    path_in("HF_HOME").unwrap_or_else(|| caches().join("huggingface"))
}

/// The value of an environment variable, unless it is empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_true(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase()))
}

/// The path in a variable, in which `~` and `$NAME` are expanded.
fn path_in(name: &str) -> Option<PathBuf> {
    let home = || Some(std::env::home_dir()?.to_str()?.to_owned());
    let path = variable(name)?;
    Some(shellexpand::full_with_context_no_errors(&path, home, variable).into_owned().into())
}
