//! Reducing a pattern to its shortest period.

/// The length of the shortest prefix of which `pattern` is a whole number of repeats.
#[inline]
pub fn shortest_period(pattern: &[u8]) -> usize {
    // The drivers' own patterns, where each division would show beside their call.
    match *pattern {
        [_] => 1,
        [a, b] => 1 + usize::from(a != b),
        [a, b, c, d] if [a, b] == [c, d] => 1 + usize::from(a != b),
        [_, _, _, _] => 4,
        _ => by_factors(pattern),
    }
}

/// Every period is a multiple of the shortest, so it is enough to try dividing by each prime factor.
/// Each try is one `memcmp`, which for most patterns ends at the first byte.
fn by_factors(pattern: &[u8]) -> usize {
    let mut period = pattern.len();
    let mut unfactored = period;
    let mut factor = 2;
    while unfactored > 1 {
        if factor * factor > unfactored {
            factor = unfactored;
        }
        let mut may_shrink = true;
        while unfactored.is_multiple_of(factor) {
            unfactored /= factor;
            may_shrink = may_shrink && repeats_every(&pattern[..period], period / factor);
            if may_shrink {
                period /= factor;
            }
        }
        factor += 1 + factor % 2;
    }
    period
}

fn repeats_every(bytes: &[u8], shift: usize) -> bool {
    bytes[0] == bytes[shift] && bytes[shift..] == bytes[..bytes.len() - shift]
}
