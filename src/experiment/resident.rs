//! `[resident]`: the test-analysis programs that are assembled with the resident monitor.

use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::{mount::Mounter, schema::ExperimentFile};
use crate::monitor::{Resident, ResidentSource, TimeBase};
use crate::{machine::Machine, results::Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ResidentTable {
    library: Option<Spanned<String>>,
    program: Vec<Spanned<ResidentProgram>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResidentProgram {
    file: Option<Spanned<String>>,
    /// One macro instruction, in place of a file.
    call: Option<String>,
}

impl Mounter<'_> {
    /// Assembles the resident monitor for `machine`, with the programs that `file` names.
    pub(super) fn resident(
        &mut self,
        file: &ExperimentFile,
        machine: &Machine,
        base: TimeBase,
    ) -> Result<Resident> {
        let (layers, ResidentTable { library, program }) = (self.layers, &file.resident);
        let mut source = ResidentSource {
            has_census: file.census != Some(false),
            library: library.as_ref().map(|folder| layers.path(folder)),
            options: self.assembler.clone(),
            ..ResidentSource::default()
        };
        if let Some(folder) = library.as_ref().filter(|folder| !layers.path(folder).is_dir()) {
            return Err(layers.error(folder.span(), "there is no such folder"));
        }
        for table in program {
            source.programs.push(match table.get_ref() {
                ResidentProgram { file: Some(name), call: None } => {
                    let path = layers.path(name);
                    source.folders.extend(path.parent().map(Into::into));
                    let cards = self.assembler.read_source(&path);
                    let text = cards.map_err(|error| self.blame(name, error))?.join("\n");
                    (path.display().to_string(), text)
                }
                ResidentProgram { file: None, call: Some(call) } if !call.trim().is_empty() => {
                    source.folders.push(layers.folder(&table.span()).into());
                    ("`call` in [[resident.program]]".into(), format!(" {}", call.trim()))
                }
                _ => return Err(layers.error(table.span(), "give either `file` or `call`")),
            });
        }
        Arc::new(source).load(machine, base, &mut self.inputs, &mut self.warnings)
    }

    /// Refuses resident programs where there is no resident monitor to run them.
    pub(super) fn refuse_resident_programs(&self, file: &ExperimentFile) -> Result<()> {
        file.resident.program.first().map_or(Ok(()), |table| {
            let cause = "this program is for the resident monitor";
            Err(self.layers.error(table.span(), cause).help("use `--monitor resident`"))
        })
    }
}
