//! OpenCL's `printf`, through the target's own.
//!
//! A format that is known here is rewritten: a vector's conversion becomes one for each lane, and
//! each argument gets the type that its conversion reads. Any other is passed on as it is.

use super::function::Writer;
use super::put;
use super::value::{Known, Lane, Value};
use crate::Result;
use crate::data::Place;
use crate::error::{bail, ensure, error};
use crate::instruction::Instruction;
use crate::types::Scalar;

/// The most arguments that CUDA's `printf` takes after the format.
const MAX_ARGUMENTS: usize = 32;

/// One call of the target's `printf`.
#[derive(Default)]
struct Call {
    format: Vec<u8>,
    arguments: Vec<String>,
}

impl Writer<'_, '_> {
    pub fn printf(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let (format, arguments) = (self.operand(instruction, 4)?, self.operands(instruction, 5)?);
        self.kernel.uses.printf = true;
        self.assign(instruction, "0")?;
        let Some(text) = self.known_string(&format) else {
            let mut list = String::new();
            for argument in &arguments {
                argument.lanes()?.iter().for_each(|lane| list += &format!(", {}", lane.real()));
            }
            put!(self.body, "PRINTF((const char *){format}{list});");
            return Ok(());
        };
        for Call { format, arguments } in rewrite(&text, &arguments)? {
            let escape = |&byte: &u8| match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b' ' | b'%' => {
                    char::from(byte).to_string()
                }
                _ => format!("\\{byte:03o}"),
            };
            let format: String = format.iter().map(escape).collect();
            let list: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
            put!(self.body, "PRINTF(\"{format}\"{list});");
        }
        Ok(())
    }

    fn known_string(&self, pointer: &Value) -> Option<Vec<u8>> {
        let Known::Address(symbol, offset) = pointer.known? else { return None };
        let program = self.kernel.program;
        let Ok(Place::Embedded(contents)) =
            program.places.get(&program.symbols.resolve(symbol).ok()?)?
        else {
            return None;
        };
        let bytes = contents.bytes.get(usize::try_from(offset).ok()?..)?;
        Some(bytes.iter().copied().take_while(|&byte| byte != 0).collect())
    }
}

/// Removes and gives the start of `text` that is made of `allowed`.
fn take<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let (taken, rest) =
        text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    *text = rest;
    taken
}

fn rewrite(mut text: &[u8], arguments: &[Value]) -> Result<Vec<Call>> {
    let (mut calls, mut call) = (Vec::new(), Call::default());
    let mut arguments = arguments.iter();
    let mut next =
        || arguments.next().ok_or_else(|| error!(Invalid, "printf has too few arguments"));
    while let Some(&byte) = text.split_off_first() {
        if byte != b'%' {
            call.format.push(byte);
            continue;
        }
        let options = take(&mut text, b"-+ #.*0123456789");
        take(&mut text, b"v0123456789");
        let length = take(&mut text, b"hlLjzt");
        let Some(&conversion) = text.split_off_first() else { break };
        if conversion == b'%' {
            call.format.extend(b"%%");
            continue;
        }
        let stars = options.iter().filter(|&&option| option == b'*').count();
        ensure!(stars <= 2 && options.len() <= 32, Invalid, "printf has a malformed conversion");
        let widths = (0..stars).map(|_| Ok(format!("(i32){}", next()?.lane(0)?.signed())));
        let widths: Vec<String> = widths.collect::<Result<_>>()?;
        for (index, lane) in next()?.lanes()?.iter().enumerate() {
            if call.arguments.len() + widths.len() >= MAX_ARGUMENTS {
                calls.push(std::mem::take(&mut call));
            }
            let (modifier, argument) = argument(conversion, length, lane)?;
            let separator: &[u8] = if index == 0 { b"%" } else { b",%" };
            call.format.extend([separator, options, modifier, &[conversion]].concat());
            call.arguments.extend(widths.iter().cloned().chain([argument]));
        }
    }
    calls.push(call);
    Ok(calls)
}

/// The length modifier and the argument for one conversion.
fn argument(conversion: u8, length: &[u8], lane: &Lane) -> Result<(&'static [u8], String)> {
    Ok(match conversion {
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
            let bits = match length {
                b"hh" => 8,
                b"h" => 16,
                b"" | b"hl" => 32,
                _ => 64,
            };
            let scalar = Scalar::Int(bits.min(lane.scalar.bits().max(8)));
            let number = Lane::new(scalar, scalar.narrow(&lane.bits()));
            let is_signed = b"di".contains(&conversion);
            (b"ll", format!("({}){}", Scalar::U64.wide(is_signed), number.integer(is_signed)))
        }
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' if lane.scalar.is_real() => {
            (b"", format!("(double){}", lane.real()))
        }
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
            (b"", format!("(double){}", lane.bits()))
        }
        b'c' => (b"", format!("(i32){}", lane.bits())),
        b'p' => (b"", format!("(void *)(u64){}", lane.bits())),
        b's' if matches!(lane.scalar, Scalar::Pointer { .. }) => {
            (b"", format!("(const char *){lane}"))
        }
        _ => bail!(Invalid, "printf cannot convert its argument with {:?}", char::from(conversion)),
    })
}
