//! Those of Rhai's functions that can make far more than they are given.
//!
//! Rhai measures a result when it has been made. These take their place, and measure it first.

use rhai::{Array, Dynamic, Engine, FuncRegistration, ImmutableString, NativeCallContext};

use super::{size::Size, value::ScriptResult};

pub(super) type CallContext<'a> = NativeCallContext<'a>;

pub(super) fn register(engine: &mut Engine) {
    let of_character =
        |context: CallContext<'_>, text: &mut ImmutableString, old: char, new: &str| {
            replace(context, text, &old.to_string(), new)
        };
    // One that is not pure cannot be called on a constant.
    let named = |name| FuncRegistration::new(name).with_purity(false);
    named("replace").register_into_engine(engine, replace);
    named("replace").register_into_engine(engine, of_character);
    named("pad").register_into_engine(engine, pad_text);
    named("pad").register_into_engine(engine, pad_array);
}

fn replace(
    context: CallContext<'_>,
    text: &mut ImmutableString,
    old: &str,
    new: &str,
) -> ScriptResult<()> {
    if text.is_empty() {
        return Ok(());
    }
    let count = text.matches(old).count();
    let kept = Size::of_text(text.len() - count * old.len());
    kept.plus(Size::of_text(new.len()), count).check(context.engine())?;
    *text = text.replace(old, new).into();
    Ok(())
}

/// Rhai's own never returns if the padding is empty.
fn pad_text(
    context: CallContext<'_>,
    text: &mut ImmutableString,
    length: i64,
    padding: &str,
) -> ScriptResult<()> {
    let length = usize::try_from(length).unwrap_or(0);
    Size::of_text(length).check(context.engine())?;
    let missing = length.saturating_sub(text.chars().count());
    if missing > 0 && padding.is_empty() {
        return Err("the text to pad with is empty".into());
    }
    *text += padding.chars().cycle().take(missing).collect::<String>();
    Ok(())
}

/// Rhai's own overflows in measuring a huge length.
fn pad_array(
    context: CallContext<'_>,
    items: &mut Array,
    length: i64,
    item: Dynamic,
) -> ScriptResult<()> {
    let missing = usize::try_from(length).unwrap_or(0).saturating_sub(items.len());
    Size::default().with_items(&item, missing)?.check(context.engine())?;
    items.resize(items.len() + missing, item);
    Ok(())
}
