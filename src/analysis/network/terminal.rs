//! One half-duplex terminal: it sends a message to each read, and takes the next write as the reply.

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::{DeviceAddress, Histogram, Time};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct MessageCounts {
    /// The messages that the guest has read.
    pub(super) delivered: u64,
    pub(super) right: u64,
    pub(super) wrong: u64,
    pub(super) unanswered: u64,
    /// Writes that answered no message.
    pub(super) unasked: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Terminal {
    pub(super) address: DeviceAddress,
    /// When the next message arrives, or the end of transmission after the last. None while that
    /// waits for a reply, and once the guest has had the end of transmission.
    pub(super) due: Option<Time>,
    /// A read is waiting for it.
    pub(super) is_read: bool,
    /// Attention has been presented for it.
    pub(super) is_announced: bool,
    /// When the message arrived that was delivered last, until it is answered.
    asked_at: Option<Time>,
    pub(super) tally: MessageCounts,
    pub(super) responses: Histogram,
    /// What first went wrong with a reply.
    pub(super) complaint: Option<String>,
}

impl Terminal {
    pub(super) fn new(address: DeviceAddress) -> Self {
        Self {
            address,
            due: None,
            is_read: false,
            is_announced: false,
            asked_at: None,
            tally: MessageCounts::default(),
            responses: Histogram::default(),
            complaint: None,
        }
    }

    pub(super) fn has_sent_all(&self, settings: &Settings) -> bool {
        self.tally.delivered == settings.messages.get()
    }

    /// Whether there is no message left to send, and no reply to wait for.
    pub(super) fn has_finished(&self, settings: &Settings) -> bool {
        self.has_sent_all(settings) && self.asked_at.is_none()
    }

    /// Has the next message arrive, counting its gap from `from`.
    pub(super) fn compose(&mut self, settings: &Settings, from: Time) {
        let gap = || settings.message(self.address, self.tally.delivered + 1).gap;
        self.due = Some(if self.has_sent_all(settings) { from } else { from + gap() });
    }

    /// What a read gets once it is due: the next message, or nothing after the last.
    pub(super) fn next_record(&self, settings: &Settings) -> Vec<u8> {
        let next = || settings.message(self.address, self.tally.delivered + 1).text;
        let text = if self.has_sent_all(settings) { String::new() } else { next() };
        text.chars().filter_map(|character| settings.code_page.encode(character)).collect()
    }

    /// When the terminal next does something of its own accord.
    pub(super) fn next_move(&self, settings: &Settings) -> Option<Time> {
        let announces = settings.attention && !self.is_announced && self.asked_at.is_none();
        self.due.filter(|_| self.is_read || announces)
    }

    /// A read has taken the next record without an error.
    pub(super) fn delivered(&mut self, settings: &Settings, now: Time) {
        let Some(arrival) = self.due.take().filter(|_| !self.has_sent_all(settings)) else {
            return;
        };
        self.tally.delivered += 1;
        let wants_reply = settings.message(self.address, self.tally.delivered).reply.is_some();
        self.asked_at = wants_reply.then_some(arrival);
        match settings.think {
            None => self.compose(settings, arrival),
            Some(_) if !wants_reply => self.compose(settings, now),
            Some(_) => {}
        }
    }

    /// The guest has written `text`, beginning at `began`.
    pub(super) fn answered(&mut self, settings: &Settings, text: &str, began: Time, now: Time) {
        let Some(arrival) = self.asked_at else { return self.tally.unasked += 1 };
        self.responses.add(began - arrival);
        let wanted = settings.message(self.address, self.tally.delivered).reply.unwrap_or_default();
        if fits(text.trim_end(), wanted.trim_end()) {
            self.tally.right += 1;
        } else {
            self.tally.wrong += 1;
            self.complain(settings, &format!("{:?} in place of {wanted:?}", text.trim_end()));
        }
        self.turn(settings, now);
    }

    /// No reply is coming to the last message, if it has had none.
    pub(super) fn give_up(&mut self, settings: &Settings, now: Time) {
        if self.asked_at.is_some() {
            self.tally.unanswered += 1;
            self.complain(settings, "no reply");
            self.turn(settings, now);
        }
    }

    fn turn(&mut self, settings: &Settings, now: Time) {
        self.asked_at = None;
        if settings.think.is_some() {
            self.compose(settings, now);
        }
    }

    fn complain(&mut self, settings: &Settings, got: &str) {
        let (address, number) = (self.address, self.tally.delivered);
        self.complaint.get_or_insert_with(|| {
            format!(
                "message {number} from {address}, {:?}, got {got}",
                settings.message(address, number).text
            )
        });
    }
}

/// Whether `text` is `pattern`, in which each `*` stands for any characters.
fn fits(text: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = pieces.next().and_then(|first| text.strip_prefix(first));
    let Some(last) = pieces.next_back() else { return rest == Some("") };
    rest.and_then(|rest| rest.strip_suffix(last))
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_in_a_reply_stands_for_any_characters() {
        for (pattern, is_fit) in [
            ("TIME 12.30", true),
            ("*", true),
            ("TIME *.*0", true),
            ("TIME", false),
            ("*.*.*", false),
            ("TIME 12.3*30", false),
        ] {
            assert_eq!(fits("TIME 12.30", pattern), is_fit, "{pattern}");
        }
    }
}
