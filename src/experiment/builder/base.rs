//! `base`: the files on which an experiment file is a layer, so that it can be run by itself.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Spanned, Table, Value};

use super::Builder;
use crate::experiment::{Experiment, layers::Layers};
use crate::media::{file, text};
use crate::results::{Diagnostic, Result};

/// The most files that are read as bases of others.
const BASE_LIMIT: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
struct BaseLayers {
    base: Vec<Spanned<String>>,
}

impl Builder {
    /// Adds a layer, after its bases. A base that is a layer anyway is not read a second time.
    pub(super) fn stack(
        &self,
        path: &Path,
        text: String,
        layers: &mut Layers,
        read: &mut Vec<PathBuf>,
    ) -> Result<()> {
        read.push(path.to_owned());
        // Whatever is wrong with the file is told when the layers are merged.
        for name in toml::from_str::<BaseLayers>(&text).unwrap_or_default().base {
            let base = path.parent().unwrap_or(Path::new("")).join(name.get_ref());
            let known = self.layers.iter().map(|(path, _)| path).chain(&*read);
            if known.into_iter().any(|known| file::is_same(known, &base)) {
                continue;
            }
            let locate = |error: Diagnostic| error.in_file(path).at(&text, name.span());
            if read.len() >= self.layers.len() + BASE_LIMIT {
                let cause = format!("this passes the limit of {BASE_LIMIT} files named in `base`");
                return Err(locate(Diagnostic::error(cause)));
            }
            let contents = text::read(&base).map_err(|error| locate(error.without_file()))?;
            self.stack(&base, contents, layers, read)?;
        }
        layers.push(path.to_owned(), text);
        Ok(())
    }
}

impl Experiment {
    pub(crate) fn is_resumed(&self) -> bool {
        self.recipe.snapshot.is_some()
    }

    /// The keys by which a file in `folder` builds on this experiment, its options included.
    pub(crate) fn as_base(&self, folder: &Path) -> Table {
        let Builder { layers, attached, model, monitor, time_base, .. } = &self.recipe;
        // The file's own name is kept, since paths in it are relative to a link and not its target.
        let relative = |path: &Path| {
            let parent = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
            Some(pathdiff::diff_paths(parent, folder.canonicalize().ok()?)?.join(path.file_name()?))
        };
        let name = |path: &PathBuf| {
            Value::from(&*relative(path).as_ref().unwrap_or(path).to_string_lossy())
        };
        let devices = attached.iter().map(|(device, path)| {
            (device.to_string(), Value::from(Table::from_iter([("file".into(), name(path))])))
        });
        let keys = [
            ("base", Some(Value::Array(layers.iter().map(|(path, _)| name(path)).collect()))),
            ("model", Value::try_from(model).ok()),
            ("monitor", Value::try_from(monitor).ok()),
            ("time_base", Value::try_from(time_base).ok()),
            ("device", (!attached.is_empty()).then(|| Table::from_iter(devices).into())),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
    }
}
