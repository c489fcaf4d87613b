//! Sizes on the command line.

pub fn parse(text: &str) -> Result<usize, String> {
    urchin_hal::settings::size(text).map(|size| size as usize)
}

/// For a size that cannot be 0.
pub fn positive(text: &str) -> Result<usize, String> {
    Some(parse(text)?).filter(|&size| size > 0).ok_or_else(|| "it has to be at least 1".into())
}
