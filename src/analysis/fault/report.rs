//! What a fault has to say.

use super::reaction::{Reaction, ReactionEnd, Reactions};
use super::{Fault, Settings};
use crate::{Cell, Report, Table};

fn text(value: Option<impl ToString>) -> Cell {
    value.map(|value| value.to_string()).unwrap_or_default().into()
}

impl Fault {
    /// The fault in words: "data-check at `read` number 10 on 185".
    fn name(&self) -> String {
        let Settings { device, command, error, .. } = self.settings;
        let command = command.map(|command| format!(" at `{command}`")).unwrap_or_default();
        let device = device.map(|device| format!(" on {device}")).unwrap_or_default();
        format!("{error}{command} {}{device}", self.settings.onset())
    }

    pub(super) fn announcement(&self) -> String {
        let Settings { device, command, error, .. } = self.settings;
        let device = device.map(|device| format!(" on {device}")).unwrap_or_default();
        let command =
            command.map(|command| format!(" at `{command}` number {}", self.trigger.matched));
        format!("{error} injected{device}{}{}", command.unwrap_or_default(), self.settings.spot())
    }

    /// The reactions, with any that is still going on.
    fn all_reactions(&self) -> Reactions {
        let mut reactions = self.reactions.clone();
        reactions.close(ReactionEnd::NoRetry, self.settings.expect.as_ref());
        reactions
    }

    pub(crate) fn first_reaction(&self) -> Option<Reaction> {
        self.all_reactions().closed.into_iter().next()
    }

    /// Why it has not fired, unless it has.
    pub(crate) fn unfired(&self) -> Option<String> {
        let reason = match self.masked {
            _ if self.fired > self.masked => return None,
            0 => self.trigger.why_unfired(&self.settings),
            _ => "the guest had machine checks masked".into(),
        };
        Some(format!("The {} never fired: {reason}.", self.name()))
    }

    pub(super) fn findings(&self) -> Report {
        let (expected, reactions) = (self.settings.expect.as_ref(), self.all_reactions());
        let mut data = self.settings.to_json();
        data["fired"] = self.fired.into();
        data["fired_at_ns"] = serde_json::json!(self.fired_at);
        data["reaction"] = reactions.closed.first().map(|first| first.commands.clone()).into();
        data["reactions"] = serde_json::json!(reactions.closed);
        if self.masked > 0 {
            data["masked"] = self.masked.into();
        }
        let unfired = self.unfired();
        let check = expected
            .filter(|_| unfired.is_none())
            .map(|expected| reactions.check(expected, &format!("the {}", self.name())));
        let tables = [self.fault_table(), self.reaction_table(&reactions)];
        let mut report =
            Report::new(tables.into_iter().filter(|table| !table.rows.is_empty()).collect(), data);
        report.checks.extend(check);
        report.unfired.extend(unfired);
        report
    }

    fn fault_table(&self) -> Table {
        let Settings { device, command, error, times, .. } = self.settings;
        let mut table =
            Table::new("Faults", &["Device", "Command", "Error", "From", "Times", "Fired"]);
        table.rows.push(vec![
            text(device),
            text(command),
            error.to_string().into(),
            self.settings.onset().into(),
            times.get().into(),
            self.fired.into(),
        ]);
        table
    }

    fn reaction_table(&self, reactions: &Reactions) -> Table {
        let Settings { device, error, .. } = self.settings;
        let mut table =
            Table::new("Reactions", &["Device", "Error", "Count", "Then", "Commands (! failed)"]);
        let listed = reactions
            .closed
            .iter()
            .map(|reaction| (reaction.count, reaction.outcome(), &*reaction.commands));
        let unlisted =
            (reactions.unlisted > 0).then_some((reactions.unlisted, String::new(), "others"));
        table.rows.extend(listed.chain(unlisted).map(|(count, then, commands)| {
            vec![text(device), error.to_string().into(), count.into(), then.into(), commands.into()]
        }));
        table
    }
}
