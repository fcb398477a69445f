//! Those of Rhai's functions that call a script's function for each item of an array or a map.
//!
//! Each call may return a value of the greatest size, or make one of the item, which is its `this`.
//! Rhai measures the whole only after the last call. These take the place of its own, and measure
//! as they go.

use std::mem;

use rhai::{Array, Dynamic, Engine, EvalAltResult, FnPtr, FuncRegistration, Map, Position};

use super::{builtins::CallContext, size::Size, value::ScriptResult};

/// A script's function, with the sizes of all that its calls have left.
struct Callback<'a> {
    context: CallContext<'a>,
    /// The name of the built-in function that calls it.
    caller: &'static str,
    function: FnPtr,
    items: Size,
    results: Size,
}

type OverArray = fn(&mut Callback<'_>, &mut Array, usize) -> ScriptResult;
type OverMap = fn(&mut Callback<'_>, &mut Map) -> ScriptResult;

/// Each takes the index to start from.
const OVER_ARRAYS: [(&str, OverArray); 10] = [
    ("index_of", |callback, items, start| {
        Ok(callback.search(items, start, holds)?.map_or(-1, |(index, _)| index as i64).into())
    }),
    ("find", |callback, items, start| {
        let found = callback.search(items, start, holds)?;
        Ok(found.map_or(Dynamic::UNIT, |(index, _)| items[index].clone()))
    }),
    ("find_map", |callback, items, start| {
        Ok(callback.search(items, start, |answer| !answer.is_unit())?.unwrap_or_default().1)
    }),
    ("some", |callback, items, _| Ok(callback.search(items, 0, holds)?.is_some().into())),
    ("all", |callback, items, _| {
        Ok(callback.search(items, 0, |answer| !holds(answer))?.is_none().into())
    }),
    ("for_each", |callback, items, _| callback.search(items, 0, |_| false).map(|_| Dynamic::UNIT)),
    ("map", |callback, items, _| {
        let results = items.iter_mut().enumerate().map(|(index, item)| {
            callback.on_item(item, index).and_then(|result| callback.keep(result))
        });
        results.collect::<ScriptResult<Array>>().map(Into::into)
    }),
    ("filter", |callback, items, _| {
        let marks = callback.mark_items(items)?;
        Ok(marked(items.iter(), &marks).cloned().collect::<Array>().into())
    }),
    ("drain", |callback, items, _| {
        Ok(remove::<Array>(&callback.mark_items(items)?, items, true).into())
    }),
    ("retain", |callback, items, _| {
        Ok(remove::<Array>(&callback.mark_items(items)?, items, false).into())
    }),
];

const OVER_MAPS: [(&str, OverMap); 4] = [
    ("map", |callback, map| {
        let results = map.iter_mut().map(|(key, item)| {
            let result = callback.on_entry(item, key)?;
            Ok((key.clone(), callback.keep(result)?))
        });
        results.collect::<ScriptResult<Map>>().map(Into::into)
    }),
    ("filter", |callback, map| {
        let marks = callback.mark_entries(map)?;
        Ok(marked(map.clone().into_iter(), &marks).collect::<Map>().into())
    }),
    ("drain", |callback, map| Ok(remove::<Map>(&callback.mark_entries(map)?, map, true).into())),
    ("retain", |callback, map| Ok(remove::<Map>(&callback.mark_entries(map)?, map, false).into())),
];

/// Those to which a script can give that index.
const WITH_START: [&str; 3] = ["index_of", "find", "find_map"];

/// Those that take a function's name as well as a pointer.
const BY_NAME: [&str; 6] = ["some", "all", "map", "filter", "drain", "retain"];

pub(super) fn register(engine: &mut Engine) {
    // One that is pure may be called on a constant.
    let named = |name| {
        FuncRegistration::new(name).with_purity(!matches!(name, "for_each" | "drain" | "retain"))
    };
    for (name, over) in OVER_ARRAYS {
        let from =
            move |context: CallContext<'_>, items: &mut Array, function: FnPtr, start: i64| {
                let start = index_from(start, items);
                over(&mut Callback::new(context, name, function), items, start)
            };
        let whole = move |context: CallContext<'_>, items: &mut Array, function: FnPtr| {
            from(context, items, function, 0)
        };
        let by_name = move |context: CallContext<'_>, items: &mut Array, function: &str| {
            whole(context, items, FnPtr::new(function)?)
        };
        named(name).register_into_engine(engine, whole);
        if WITH_START.contains(&name) {
            named(name).register_into_engine(engine, from);
        }
        if BY_NAME.contains(&name) {
            named(name).register_into_engine(engine, by_name);
        }
    }
    for (name, over) in OVER_MAPS {
        let whole = move |context: CallContext<'_>, map: &mut Map, function: FnPtr| {
            over(&mut Callback::new(context, name, function), map)
        };
        named(name).register_into_engine(engine, whole);
    }
    named("zip").register_into_engine(engine, zip);
    named("index_of").register_into_engine(engine, index_of_text);
    let whole = |context: CallContext<'_>, items: &mut Array, text: &str| {
        index_of_text(context, items, text, 0)
    };
    named("index_of").register_into_engine(engine, whole);
}

/// A negative `start` counts from the end.
fn index_from(start: i64, items: &Array) -> usize {
    let offset = usize::try_from(start.unsigned_abs()).unwrap_or(usize::MAX);
    if start < 0 { items.len().saturating_sub(offset) } else { offset }
}

/// `text` is the name of a function if there is one, and otherwise the item to look for.
fn index_of_text(
    context: CallContext<'_>,
    items: &mut Array,
    text: &str,
    start: i64,
) -> ScriptResult<i64> {
    let (start, mut context) = (index_from(start, items), context);
    if let Ok(function) = FnPtr::new(text) {
        let mut callback = Callback::new(context, "index_of", function);
        match callback.search(items, start, holds) {
            Err(error) if is_missing(error.unwrap_inner(), text) => context = callback.context,
            found => return Ok(found?.map_or(-1, |(index, _)| index as i64)),
        }
    }
    let is_equal = |item: &Dynamic| {
        context
            .call_native_fn("==", (item.clone(), Dynamic::from(text.to_owned())))
            .unwrap_or(false)
    };
    Ok((start..items.len()).find(|&index| is_equal(&items[index])).map_or(-1, |index| index as i64))
}

fn is_missing(error: &EvalAltResult, function: &str) -> bool {
    matches!(error, EvalAltResult::ErrorFunctionNotFound(call, _) if call.starts_with(function))
}

fn zip(
    context: CallContext<'_>,
    left: &mut Array,
    right: Array,
    function: FnPtr,
) -> ScriptResult<Array> {
    let mut callback = Callback::new(context, "zip", function);
    let results = left.iter().zip(right).enumerate().map(|(index, (left, right))| {
        let result = callback.call(vec![left.clone(), right], Some(index))?;
        callback.keep(result)
    });
    results.collect()
}

fn holds(result: &Dynamic) -> bool {
    result.as_bool().unwrap_or(false)
}

fn marked<T>(items: impl Iterator<Item = T>, marks: &[bool]) -> impl Iterator<Item = T> {
    items.zip(marks).filter_map(|(item, &is_marked)| is_marked.then_some(item))
}

/// Takes out of an array or a map, and returns, the items whose mark is `removed`.
fn remove<C>(marks: &[bool], items: &mut C, removed: bool) -> C
where
    C: Default + IntoIterator + Extend<C::Item>,
{
    let mut marks = marks.iter();
    let taken;
    (taken, *items) = mem::take(items).into_iter().partition(|_| marks.next() == Some(&removed));
    taken
}

impl<'a> Callback<'a> {
    fn new(context: CallContext<'a>, caller: &'static str, function: FnPtr) -> Self {
        Self { context, caller, function, items: Size::default(), results: Size::default() }
    }

    /// Calls the function with `arguments`, or gives None if it does not take so many.
    fn attempt(
        &self,
        this: Option<&mut Dynamic>,
        arguments: &[Dynamic],
        is_last: bool,
    ) -> ScriptResult<Option<Dynamic>> {
        match self.function.call_raw(&self.context, this, arguments.to_vec()) {
            Ok(result) => Ok(Some(result)),
            Err(error) if !is_last && is_missing(&error, self.function.fn_name()) => Ok(None),
            Err(error) => {
                let caller = self.caller.into();
                Err(EvalAltResult::ErrorInFunctionCall(
                    caller,
                    String::new(),
                    error,
                    Position::NONE,
                )
                .into())
            }
        }
    }

    /// Calls it with `arguments`, and with `index` after them if it needs that too.
    fn call(&self, mut arguments: Vec<Dynamic>, index: Option<usize>) -> ScriptResult {
        if let Some(result) = self.attempt(None, &arguments, index.is_none())? {
            return Ok(result);
        }
        arguments.extend(index.map(|index| Dynamic::from(index as i64)));
        self.attempt(None, &arguments, true).map(Option::unwrap_or_default)
    }

    /// Calls it with `item` as its `this`, or else as an argument that follows any `key`.
    fn visit(&mut self, item: &mut Dynamic, key: &[Dynamic], index: Option<usize>) -> ScriptResult {
        let result = match self.attempt(Some(item), key, false)? {
            Some(result) => result,
            None => self.call([key, std::slice::from_ref(item)].concat(), index)?,
        };
        self.count(item).map(|()| result)
    }

    fn on_item(&mut self, item: &mut Dynamic, index: usize) -> ScriptResult {
        if self.caller != "for_each" {
            return self.visit(item, &[], Some(index));
        }
        // This one always gives the item as `this`, and then the index if it is wanted.
        let result = match self.attempt(Some(item), &[], false)? {
            None => self.attempt(Some(item), &[(index as i64).into()], true)?,
            result => result,
        };
        self.count(item).map(|()| result.unwrap_or_default())
    }

    fn on_entry(&mut self, item: &mut Dynamic, key: &str) -> ScriptResult {
        self.visit(item, &[key.into()], None)
    }

    fn count(&mut self, item: &Dynamic) -> ScriptResult<()> {
        self.items = self.items.plus(Size::of(item)?, 1);
        self.items.check(self.context.engine())
    }

    /// Counts a result that is to be part of a new array or map.
    fn keep(&mut self, result: Dynamic) -> ScriptResult {
        self.results = self.results.plus(Size::of(&result)?, 1);
        self.results.check(self.context.engine()).map(|()| result)
    }

    /// The first result from `start` on that `is_wanted`, with its index.
    fn search(
        &mut self,
        items: &mut Array,
        start: usize,
        is_wanted: fn(&Dynamic) -> bool,
    ) -> ScriptResult<Option<(usize, Dynamic)>> {
        for (index, item) in items.iter_mut().enumerate().skip(start) {
            let result = self.on_item(item, index)?;
            if is_wanted(&result) {
                return Ok(Some((index, result)));
            }
        }
        Ok(None)
    }

    fn mark_items(&mut self, items: &mut Array) -> ScriptResult<Vec<bool>> {
        items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| Ok(holds(&self.on_item(item, index)?)))
            .collect()
    }

    fn mark_entries(&mut self, map: &mut Map) -> ScriptResult<Vec<bool>> {
        map.iter_mut().map(|(key, item)| Ok(holds(&self.on_entry(item, key)?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use rhai::{Dynamic, Engine};

    /// What `call` gives and what it leaves in the variables, unless it fails.
    fn outcome(engine: &Engine, call: &str) -> Option<String> {
        let script = format!(
            "fn big(x) {{ x > 2 }} fn above(n, x) {{ x > n }} const C = [1, 5];
             let a = [3, 1, 4, 1]; let m = #{{ x: 1, y: 3 }}; let s = \"abcab\";
             let result = {call}; [result, a, m, s]"
        );
        engine.eval::<Dynamic>(&script).ok().map(|value| value.to_string())
    }

    #[test]
    fn each_replacement_gives_what_rhais_own_function_gives() {
        let (stock, mut ours) = (Engine::new(), Engine::new());
        ours.set_max_array_size(99).set_max_map_size(99).set_max_string_size(99);
        super::register(&mut ours);
        super::super::builtins::register(&mut ours);
        let functions = [
            "|x| x > 2",
            "|x, i| i == 2",
            "|| this > 2",
            "|| { this += 1; this > 3 }",
            "|x| ()",
            "|k| this > 2",
            "|k, v| v > 2",
            "|a, b, c| c",
            "|a, b, c, d| 1",
            "big",
            "\"big\"",
            "\"none\"",
            "Fn(\"above\").curry(3)",
            "Fn(\"is_odd\")",
            "|x| throw x",
        ];
        let names = super::OVER_ARRAYS.map(|(name, _)| name);
        let mut calls: Vec<String> = [
            "s.replace(\"ab\", s)",
            "s.replace(\"\", \"-\")",
            "s.replace('c', \"\")",
            "s.pad(8, \"éy\")",
            "s.pad(2, \"\")",
            "s.pad(-1, \"x\")",
            "a.pad(6, [1])",
            "a.pad(-1, 0)",
            "C.pad(3, 0)",
            "a.index_of(4)",
            "[s].index_of(s)",
            "[1, s, \"+ 1\", s].index_of(s, 2)",
            "[s, \"+ 1\"].index_of(\"+ 1\")",
            "[1, 'q'].index_of(\"q\")",
        ]
        .map(Into::into)
        .into();
        for function in functions {
            calls.push(format!("a.zip([7, 8], {function})"));
            for (name, object) in
                names.iter().flat_map(|name| ["a", "m", "[]"].map(|receiver| (name, receiver)))
            {
                let ends = ["", ", 1", ", -2", ", 9", ", -9"];
                calls.extend(ends.map(|end| format!("{object}.{name}({function}{end})")));
            }
        }
        calls.extend(names.map(|name| format!("C.{name}(|x| x > 2)")));
        for call in &calls {
            assert_eq!(outcome(&ours, call), outcome(&stock, call), "{call}");
        }
        assert!(calls.iter().filter(|call| outcome(&ours, call).is_some()).count() > 500);
    }
}
