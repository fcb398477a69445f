//! The operator in a snapshot, with the media that are still to be put on.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use super::{Action, Button, Drives, Errand, Line, Operator, Repose, Step};
use crate::{
    analysis::FaultSettings,
    arch::{DeviceAddress, Time},
    experiment::lookout::Lookout,
    machine::Handling,
    snapshot::{Damage, Input, Stored, choice, record},
};

record! {
    Operator {
        steps: Arc<[Step]>,
        next_step: usize,
        cue: Option<Lookout>,
        is_typing: bool,
        replies: Vec<(Lookout, Action)>,
        inputs: Vec<(Time, Action)>,
        next_input: usize,
        lines: VecDeque<Line>,
        has_stopped: bool,
        has_quit: bool,
        tears: Vec<(DeviceAddress, usize)>,
        drives: Drives,
    }
    check |it| it.next_step <= it.steps.len()
        && it.next_input <= it.inputs.len()
        && it.inputs.is_sorted_by_key(|(at, _)| *at);
}

record! {
    Step { after: Option<String>, when: Repose, action: Action }
    check |it| it.after.as_deref() != Some("");
}
record! { Line { text: String, is_step: bool } }

choice! {
    Action {
        0 => Type(line: String),
        1 => Press(button: Button),
        2 => Ready(device: DeviceAddress),
        3 => Change(device: DeviceAddress, handling: Handling),
        4 => Ipl(device: DeviceAddress),
        5 => TearOff(device: DeviceAddress),
        6 => Arm(settings: Box<FaultSettings>),
        7 => Quit,
        8 => Errand(errand: Errand),
    }
}
choice! { Repose { 0 => None, 1 => Idle, 2 => Stopped } }
record! { Drives { 0: BTreeMap<DeviceAddress, String> } }
record! { Errand {} unsaved { task: None } }
choice! { Button { 0 => Request, 1 => Interrupt, 2 => Stop, 3 => Restart } }

impl Stored for FaultSettings {
    fn save(&self, out: &mut Vec<u8>) {
        self.to_json().to_string().save(out);
    }

    fn restore(input: &mut Input) -> Result<Self, Damage> {
        let mut settings: Self =
            serde_json::from_str(&input.take::<String>()?).or(Err(Damage("fault")))?;
        settings.migrate(input.format());
        Ok(settings)
    }
}
