//! The functions with which a script looks at the guest and acts on it.

use rhai::Dynamic;

use super::{
    event,
    scene::{Function, Scene},
    value::{self, Answer, bits, int, nanos},
};
use crate::{
    Address, CodePage, Csw, DeviceAddress, Entry, Interruption, InterruptionClass, Psw, Time,
    UnitStatus,
};

/// The fields of a PSW: each one's name, lowest bit and width.
const PSW_FIELDS: [(&str, u32, u32); 11] = [
    ("system_mask", 56, 8),
    ("key", 52, 4),
    ("ascii", 51, 1),
    ("machine_check_mask", 50, 1),
    ("wait", 49, 1),
    ("problem_state", 48, 1),
    ("interruption_code", 32, 16),
    ("length_code", 30, 2),
    ("condition_code", 28, 2),
    ("program_mask", 24, 4),
    ("address", 0, 24),
];

/// Those that need no run.
pub(super) const CONVERSIONS: &[Function] = &[
    ("address(symbol)", |scene, [symbol, ..]| Ok(int(scene.address(symbol)?.get()))),
    ("label(address)", |scene, [address, ..]| {
        let address = scene.address(address)?;
        Ok(scene.symbols.name(address).unwrap_or_else(|| address.to_string()).into())
    }),
    ("hex(value, digits?)", |_, [number, digits, ..]| {
        if !number.is_int() {
            return Ok(const_hex::encode_upper(value::bytes(number)?).into());
        }
        let digits = value::optional(digits, |it| value::within(it, 1..=16))?.unwrap_or(1) as usize;
        Ok(format!("{:0digits$X}", bits(number, 64)?).into())
    }),
    ("signed(word)", |_, [word, ..]| Ok(i64::from(bits(word, 32)? as i32).into())),
    ("ebcdic(text)", |_, [text, ..]| value::bytes(text).map(Dynamic::from_blob)),
    ("text(bytes)", |_, [bytes, ..]| {
        let graphics = value::bytes(bytes)?.into_iter().map(|it| CodePage::default().graphic(it));
        Ok(graphics.collect::<String>().into())
    }),
    ("us(count)", |_, [count, ..]| Ok(nanos(value::time(count)? * 1_000))),
    ("ms(count)", |_, [count, ..]| Ok(nanos(value::time(count)? * 1_000_000))),
    ("seconds(count)", |_, [count, ..]| Ok(nanos(value::time(count)? * 1_000_000_000))),
    ("time(nanoseconds)", |_, [time, ..]| Ok(value::time(time)?.to_string().into())),
];

/// Those that every hook has.
pub(super) const OF_CONTEXT: &[Function] = &[
    ("process_time()", |scene, _| Ok(nanos(scene.context()?.process_time()))),
    ("elapsed_time()", |scene, _| Ok(nanos(scene.context()?.elapsed_time()))),
    ("set_alarm(delay)", |scene, [delay, ..]| {
        scene.context()?.set_alarm(value::time(delay)?);
        Ok(Dynamic::UNIT)
    }),
    ("cancel_alarm()", |scene, _| {
        scene.context()?.cancel_alarm();
        Ok(Dynamic::UNIT)
    }),
    ("spend(cost)", |scene, [cost, ..]| {
        let most = Time::from_secs(10).nanos() as i64;
        scene.context()?.spend(Time::from_nanos(value::within(cost, 0..=most)? as u64));
        Ok(Dynamic::UNIT)
    }),
    ("finish(reason)", |scene, [reason, ..]| {
        scene.context()?.finish(&value::words(reason)?);
        Ok(Dynamic::UNIT)
    }),
    ("mark_fault(what, device?)", |scene, [what, device, ..]| {
        let (what, device) = (value::words(what)?, value::optional(device, value::device)?);
        scene.context()?.emit(Entry::Fault { device, what });
        Ok(Dynamic::UNIT)
    }),
    ("span(track, name, began)", |scene, [track, name, began, _]| {
        let (track, name) = (value::words(track)?.into(), value::words(name)?.into());
        let (context, began) = (scene.context()?, value::time(began)?);
        context.emit(Entry::Span { track, name, began, length: context.process_time() - began });
        Ok(Dynamic::UNIT)
    }),
];

/// Those that need the CPU to be stopped.
pub(super) const OF_GUEST: &[Function] = &[
    ("psw()", |scene, _| Ok(psw_map(scene.guest()?.psw()))),
    ("set_psw(fields)", |scene, [fields, ..]| set_psw(scene, fields)),
    ("gpr(number)", |scene, [number, ..]| Ok(int(scene.guest()?.gpr()[bits(number, 4)? as usize]))),
    ("set_gpr(number, word)", |scene, [number, word, ..]| {
        scene.guest()?.gpr_mut()[bits(number, 4)? as usize] = bits(word, 32)? as u32;
        Ok(Dynamic::UNIT)
    }),
    ("fpr(number)", |scene, [number, ..]| Ok(int(scene.guest()?.fpr()[floating(number)?]))),
    ("set_fpr(number, bits)", |scene, [number, long, ..]| {
        scene.guest()?.fpr_mut()[floating(number)?] = bits(long, 64)?;
        Ok(Dynamic::UNIT)
    }),
    ("instructions()", |scene, _| Ok(int(scene.guest()?.instructions()))),
    ("wait_time()", |scene, _| Ok(nanos(scene.guest()?.wait_time()))),
    ("storage_size()", |scene, _| Ok(int(scene.guest()?.storage().len() as u64))),
    ("byte(address)", |scene, [address, ..]| fetch(scene, address, 1)),
    ("halfword(address)", |scene, [address, ..]| fetch(scene, address, 2)),
    ("word(address)", |scene, [address, ..]| fetch(scene, address, 4)),
    ("set_byte(address, value)", |scene, [address, byte, ..]| store(scene, address, byte, 1)),
    ("set_halfword(address, value)", |scene, [address, half, ..]| store(scene, address, half, 2)),
    ("set_word(address, value)", |scene, [address, word, ..]| store(scene, address, word, 4)),
    ("read(address, length)", |scene, [address, length, ..]| {
        read(scene, address, value::within(length, 0..=1 << 24)? as usize).map(Dynamic::from_blob)
    }),
    ("write(address, bytes)", |scene, [address, bytes, ..]| {
        write(scene, address, &value::bytes(bytes)?)
    }),
    ("disassemble(address)", |scene, [address, ..]| {
        let address = scene.address(address)?;
        let text = scene.guest()?.instruction_at(address);
        Ok(text.map_or(Dynamic::UNIT, |text| text.to_string().into()))
    }),
    ("present(class, code, delay?, csw?)", |scene, [class, code, delay, csw]| {
        let mut interruption = Interruption::new(value::named(class)?, bits(code, 16)? as u16);
        let csw = value::optional(csw, |csw| bits(csw, 64))?.unwrap_or_default();
        interruption.csw =
            (interruption.class == InterruptionClass::Io).then(|| Csw::from_bits(csw));
        let delay = value::optional(delay, value::time)?.unwrap_or_default();
        scene.guest()?.present(interruption, delay);
        Ok(Dynamic::UNIT)
    }),
    ("raise(device, status)", |scene, [device, status, ..]| {
        let (device, status) = (value::device(device)?, bits(status, 8)? as u8);
        found(device, scene.guest()?.raise(device, UnitStatus::from_bits_retain(status)))
    }),
    ("reply(device, reply)", |scene, [device, reply, ..]| {
        Ok(scene.guest()?.reply(value::device(device)?, event::reply(reply)?).into())
    }),
    ("set_readiness(device, state)", |scene, [device, state, ..]| {
        let device = value::device(device)?;
        found(device, scene.guest()?.set_readiness(device, value::named(state)?))
    }),
    ("mask_as(device, other)", |scene, [device, other, ..]| {
        let device = value::device(device)?;
        found(device, scene.guest()?.mask_as(device, value::device(other)?))
    }),
];

fn found(device: DeviceAddress, is_found: bool) -> Answer {
    if is_found { Ok(Dynamic::UNIT) } else { Err(format!("there is no device {device}").into()) }
}

fn floating(number: &Dynamic) -> Answer<usize> {
    match number.as_int() {
        Ok(number @ (0 | 2 | 4 | 6)) => Ok(number as usize / 2),
        _ => Err("the floating-point registers are 0, 2, 4 and 6".into()),
    }
}

pub(super) fn psw_map(psw: &Psw) -> Dynamic {
    let fields = PSW_FIELDS.map(|(name, lowest, width)| {
        let field = psw.bits() >> lowest & ((1 << width) - 1);
        (name.into(), if width == 1 { (field == 1).into() } else { int(field) })
    });
    Dynamic::from_map(fields.into())
}

fn set_psw(scene: &mut Scene<'_, '_>, fields: &Dynamic) -> Answer {
    let fields = value::map(fields, &PSW_FIELDS.map(|(name, ..)| name))?;
    let mut psw = scene.guest()?.psw().bits();
    for (name, lowest, width) in PSW_FIELDS {
        let field = match (fields.get(name), width) {
            (None, _) => continue,
            (Some(flag), 1) => value::flag(flag)?.into(),
            (Some(address), 24) => scene.address(address)?.get().into(),
            (Some(number), _) => bits(number, width)?,
        };
        psw = psw & !(((1 << width) - 1) << lowest) | field << lowest;
    }
    *scene.guest()?.psw_mut() = Psw::from_bits(psw);
    Ok(Dynamic::UNIT)
}

fn beyond<T>(address: Address, length: usize) -> Answer<T> {
    Err(format!("{length} bytes at {address} go beyond storage").into())
}

fn read(scene: &mut Scene<'_, '_>, address: &Dynamic, length: usize) -> Answer<Vec<u8>> {
    let address = scene.address(address)?;
    let bytes = scene.guest()?.read(address, length);
    bytes.map_or_else(|| beyond(address, length), |bytes| Ok(bytes.to_vec()))
}

fn write(scene: &mut Scene<'_, '_>, address: &Dynamic, bytes: &[u8]) -> Answer {
    let address = scene.address(address)?;
    if scene.guest()?.write(address, bytes) {
        Ok(Dynamic::UNIT)
    } else {
        beyond(address, bytes.len())
    }
}

fn fetch(scene: &mut Scene<'_, '_>, address: &Dynamic, length: usize) -> Answer {
    let bytes = read(scene, address, length)?;
    Ok(bytes.into_iter().fold(0, |number, byte| number << 8 | i64::from(byte)).into())
}

fn store(scene: &mut Scene<'_, '_>, address: &Dynamic, number: &Dynamic, length: usize) -> Answer {
    write(scene, address, &bits(number, 8 * length as u32)?.to_be_bytes()[8 - length..])
}
