//! A script's code: the engine that confines it, and its mistakes as diagnostics.

use std::{collections::BTreeMap, num::NonZeroU32};

use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, Module, Position, Scope};
use serde::{Deserialize, Serialize, Serializer};

use super::context::{Function, ScriptContext, in_context};
use super::links::{self, HOOKS};
use super::value::{self, ScriptResult, Storable};
use super::{api, builtins, callbacks, event, findings, nesting, size::Size};
use crate::{CcwFlags, ChannelStatus, Diagnostic, Result, UnitStatus};

/// Rhai's own defaults differ between debug and release builds, and a run must not.
const DEEPEST_CALLS: usize = 24;
const DEEPEST_EXPRESSION: usize = 64;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Limits {
    /// The steps in one call of a hook.
    operations: NonZeroU32,
    /// The items and bytes of blobs in one value.
    items: NonZeroU32,
    /// The bytes of text in one value.
    text: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        let limit = |count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN);
        // The longest record that one CCW can move has 65,535 bytes.
        Self { operations: limit(1_000_000), items: limit(70_000), text: limit(1 << 20) }
    }
}

/// All that it takes to compile a script again, so that a saved run needs no file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ScriptSource {
    /// As the experiment writes it, since results hold no host paths.
    pub(super) file: String,
    pub(super) text: String,
    pub(super) limits: Limits,
    /// The values of the top level's `const`s, which every function sees.
    pub(super) constants: BTreeMap<String, Storable>,
}

/// It never changes, so the clones of a run share it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "ScriptSource")]
pub(super) struct CompiledScript {
    pub(super) source: ScriptSource,
    engine: Engine,
    ast: AST,
}

impl Serialize for CompiledScript {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.source.serialize(serializer)
    }
}

impl TryFrom<ScriptSource> for CompiledScript {
    type Error = Diagnostic;

    fn try_from(source: ScriptSource) -> Result<Self> {
        Self::parse(source)?.seal()
    }
}

impl CompiledScript {
    /// The script as it is before its top level has run.
    pub(super) fn parse(source: ScriptSource) -> Result<Self> {
        let engine = engine(source.limits, &source.text);
        let ast = engine
            .compile(nesting::marked(&source.text))
            .map_err(|error| source.explain(error.into(), ""))?;
        Ok(Self { source, engine, ast })
    }

    /// The hooks that the script defines. A function that looks like one must be one.
    pub(super) fn hooks(&self) -> Result<Vec<String>> {
        let mut functions: Vec<_> = self.ast.iter_functions().collect();
        functions.sort_by_key(|function| (function.name, function.params.len()));
        let is_hook = |name: &str| name.starts_with("on_") || name.starts_with("after_");
        // If none looks like one, none would ever be called, so they are all taken for slips.
        if functions.iter().any(|function| is_hook(function.name)) {
            functions.retain(|function| is_hook(function.name));
        }
        let hooks = functions.into_iter().map(|function| {
            let name = function.name;
            let cause = match HOOKS.iter().find(|(hook, _)| *hook == name) {
                Some((_, wanted)) if wanted.len() == function.params.len() => {
                    return Ok(name.to_owned());
                }
                Some((_, wanted)) => format!("write this hook `fn {name}({})`", wanted.join(", ")),
                None => value::unknown("hook", name, &HOOKS.map(|(hook, _)| hook)),
            };
            Err(self.source.at_function(name, Diagnostic::error(cause)))
        });
        hooks.collect()
    }

    /// Runs the top level, and keeps its constants.
    pub(super) fn run_top_level(
        mut self,
        script_context: &mut ScriptContext<'_, '_>,
    ) -> Result<Self> {
        let mut scope = Scope::new();
        script_context
            .play(|| self.engine.run_ast_with_scope(&mut scope, &self.ast))
            .map_err(|error| self.source.explain(error, ""))?;
        for (name, _, constant) in scope.iter().filter(|(_, is_constant, _)| *is_constant) {
            value::keepable(&constant).map_err(|cause| {
                Diagnostic::error(format!("in `{name}`, {cause}")).in_file(&self.source.file)
            })?;
            self.source.constants.insert(name.into(), Storable(constant));
        }
        self.seal()
    }

    /// Shows the constants to the functions, and refuses any other name that they do not define.
    fn seal(mut self) -> Result<Self> {
        let own = self.source.constants.iter().map(|(name, it)| (name.as_str(), it.0.clone()));
        self.engine.register_global_module(module(own.clone()).into()).set_strict_variables(true);
        let mut known = Scope::new();
        constants().chain(own).for_each(|(name, it)| _ = known.push_constant_dynamic(name, it));
        let ast = self.engine.compile_with_scope(&known, nesting::marked(&self.source.text));
        self.ast = ast.map_err(|error| self.source.explain(error.into(), ""))?;
        Ok(self)
    }

    /// Calls a hook with `state` as its `this`.
    pub(super) fn call(
        &self,
        script_context: &mut ScriptContext<'_, '_>,
        state: &mut Storable,
        hook: &str,
        arguments: Vec<Dynamic>,
    ) -> Result<()> {
        let Self { engine, ast, source } = self;
        let call = || {
            let options = CallFnOptions::new().eval_ast(false).bind_this_ptr(&mut state.0);
            let result =
                engine.call_fn_with_options(options, &mut Scope::new(), ast, hook, arguments);
            result.map(|_: Dynamic| ())
        };
        let called = script_context.play(call);
        called
            .and_then(|()| {
                Ok(value::keepable(&state.0).map_err(|error| format!("in `this`, {error}"))?)
            })
            .and_then(|()| Size::of(&state.0)?.check(engine))
            .map_err(|error| source.explain(error, hook))
    }
}

impl ScriptSource {
    /// An error that has no place of its own is shown at the head of `hook`.
    fn explain(&self, mut error: Box<EvalAltResult>, hook: &str) -> Diagnostic {
        let (mut place, mut callers) = (Position::NONE, Vec::new());
        while let EvalAltResult::ErrorInFunctionCall(name, _, inner, position) = *error {
            callers
                .extend(position.line().map(|line| format!("`{name}` was called on line {line}")));
            (place, error) = (position.or_else(place), inner);
        }
        let place = error.take_position().or_else(place);
        let diagnostic =
            callers.into_iter().rev().take(3).fold(self.word(&error), Diagnostic::help);
        let Some(line) = place.line() else { return self.at_function(hook, diagnostic) };
        let text = self.text.lines().nth(line - 1).unwrap_or_default();
        let marked = nesting::marked(&self.text);
        let marked = marked.lines().nth(line - 1).unwrap_or_default();
        let column = nesting::own_column(marked, place.position().unwrap_or(1).saturating_sub(1));
        let start = text.char_indices().nth(column).map_or(text.len(), |(index, _)| index);
        let length = text[start..].chars().take_while(|&character| is_in_name(character)).count();
        diagnostic.in_file(&self.file).on_line(line, text, start..start + length.max(1))
    }

    pub(super) fn at_function(&self, name: &str, diagnostic: Diagnostic) -> Diagnostic {
        let head = self.text.lines().zip(1..).find_map(|(text, line)| {
            let words: Vec<_> = text
                .split(|character| !is_in_name(character))
                .filter(|word| !word.is_empty())
                .collect();
            let start =
                text.find(name).filter(|_| words.windows(2).any(|pair| pair == ["fn", name]))?;
            Some((line, text, start..start + name.len()))
        });
        let diagnostic = diagnostic.in_file(&self.file);
        head.into_iter().fold(diagnostic, |it, (line, text, span)| it.on_line(line, text, span))
    }

    /// Puts Rhai's complaint in words that say what to do.
    fn word(&self, error: &EvalAltResult) -> Diagnostic {
        use rhai::ParseErrorType::{PropertyExpected, Reserved, VariableUndefined};
        let Limits { operations, items, text } = self.limits;
        let (cause, help) = match error {
            EvalAltResult::ErrorRuntime(value, _) => (value.to_string(), None),
            EvalAltResult::ErrorTooManyOperations(_) => (
                format!("the script has not returned after {operations} operations"),
                Some("if it is not in an endless loop, raise `limits.operations`".into()),
            ),
            EvalAltResult::ErrorStackOverflow(_) => {
                (format!("calls are nested more than {DEEPEST_CALLS} deep"), None)
            }
            EvalAltResult::ErrorDataTooLarge(..) => (
                format!("a value has more than {items} items, or {text} bytes of text"),
                Some("the keys for these are `limits.items` and `limits.text`".into()),
            ),
            EvalAltResult::ErrorFunctionNotFound(call, _) if has_unset_operand(call) => (
                format!("there is no function `{call}`"),
                Some(
                    "`()` is a key that has not been set: give `this` its keys in `on_start`"
                        .into(),
                ),
            ),
            EvalAltResult::ErrorFunctionNotFound(call, _) => {
                (format!("there is no function `{call}`"), usage(call))
            }
            EvalAltResult::ErrorUnboundThis(_) => (
                "this function has no `this`".into(),
                Some("to hand on the state, call it as `this.function()`".into()),
            ),
            EvalAltResult::ErrorParsing(VariableUndefined(name), _) => (
                format!("`{name}` is not defined here"),
                Some(
                    "a function sees its own variables, the top level's `const`s and `this`".into(),
                ),
            ),
            EvalAltResult::ErrorParsing(Reserved(word), _) if word == "import" => {
                ("a script cannot import, or reach any other file".into(), None)
            }
            EvalAltResult::ErrorParsing(PropertyExpected, _) => (
                "a name must follow the dot".into(),
                Some("numbers are whole: for 1.5 milliseconds, write `us(1500)`".into()),
            ),
            other => (other.to_string(), None),
        };
        help.into_iter().fold(Diagnostic::error(cause), |it, help: String| it.help(help))
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn name_in(signature: &str) -> &str {
    signature.split(['(', ' ']).next().unwrap_or_default()
}

/// Whether `call` is of an operator, and has `()` for an operand.
fn has_unset_operand(call: &str) -> bool {
    !call.starts_with(is_in_name) && call.contains("()")
}

/// How to write the function whose name is nearest to that in `call`.
fn usage(call: &str) -> Option<String> {
    let name = Some(name_in(call)).filter(|name| name.chars().all(is_in_name))?;
    let near = crate::nearest(name, functions().map(|(it, _)| name_in(it)))?;
    let (signature, _) = functions().find(|(signature, _)| name_in(signature) == near)?;
    Some(format!("the nearest of the monitor's functions is `{signature}`"))
}

pub(super) fn functions() -> impl Iterator<Item = &'static Function> {
    use api::{CONVERSIONS, OF_CONTEXT, OF_GUEST};
    [links::FUNCTIONS, CONVERSIONS, OF_CONTEXT, OF_GUEST, findings::FUNCTIONS].into_iter().flatten()
}

fn constants<'a>() -> impl Iterator<Item = (&'a str, Dynamic)> {
    let unit = UnitStatus::all().iter_names().map(|(name, bit)| (name, bit.bits()));
    let channel = ChannelStatus::all().iter_names().map(|(name, bit)| (name, bit.bits()));
    let flags = CcwFlags::all().iter_names().map(|(name, bit)| (name, bit.bits()));
    let bits = unit.chain(channel).chain(flags).map(|(name, bit)| (name, value::int(bit)));
    bits.chain([(nesting::ROUND, Dynamic::UNIT)])
}

fn module<'a>(constants: impl Iterator<Item = (&'a str, Dynamic)>) -> Module {
    let mut module = Module::new();
    constants.for_each(|(name, constant)| _ = module.set_var(name, constant));
    module
}

/// Rhai is built without modules, clock and floating point, and has no files or network of its own.
fn engine(limits: Limits, script: &str) -> Engine {
    let print = |text: &str| {
        _ = in_context(|script_context| {
            script_context.print(text);
            Ok(Dynamic::UNIT)
        });
    };
    let mut engine = Engine::new();
    engine
        .set_max_operations(limits.operations.get().into())
        .set_max_array_size(limits.items.get() as usize)
        .set_max_map_size(limits.items.get() as usize)
        .set_max_string_size(limits.text.get() as usize)
        .set_max_call_levels(DEEPEST_CALLS)
        .set_max_expr_depths(DEEPEST_EXPRESSION, DEEPEST_EXPRESSION)
        .disable_symbol("eval")
        .on_print(print)
        .on_debug(move |text, _, place| {
            print(&format!("line {}: {text}", place.line().unwrap_or(0)))
        })
        .register_fn("sleep", |_: i64| -> ScriptResult { Err("use `set_alarm` to wait".into()) })
        .register_global_module(module(constants()).into());
    nesting::watch(&mut engine, script);
    builtins::register(&mut engine);
    callbacks::register(&mut engine);
    event::register(&mut engine);
    functions().for_each(|function| register(&mut engine, *function));
    engine
}

fn register(engine: &mut Engine, (signature, function): Function) {
    let most = if signature.ends_with("()") { 0 } else { signature.split(',').count() };
    let call = move |arguments: [Dynamic; 4]| {
        in_context(|script_context| function(script_context, &arguments))
    };
    let name = name_in(signature);
    const NONE: Dynamic = Dynamic::UNIT;
    for count in most - signature.matches('?').count()..=most {
        match count {
            0 => engine.register_fn(name, move || call([NONE; 4])),
            1 => engine.register_fn(name, move |a: Dynamic| call([a, NONE, NONE, NONE])),
            2 => engine.register_fn(name, move |a: Dynamic, b: Dynamic| call([a, b, NONE, NONE])),
            3 => engine
                .register_fn(name, move |a: Dynamic, b: Dynamic, c: Dynamic| call([a, b, c, NONE])),
            _ => engine.register_fn(name, move |a: Dynamic, b: Dynamic, c: Dynamic, d: Dynamic| {
                call([a, b, c, d])
            }),
        };
    }
}
