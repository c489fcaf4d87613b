//! What a copy of a box does to bytes.

/// Where a box lies among bytes.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: usize,
    pub row: usize,
    pub slice: usize,
}

impl Place {
    /// At `origin` among packed pixels. Both count bytes along the first axis.
    pub fn within([width, height, _]: [usize; 3], [x, y, z]: [usize; 3]) -> Self {
        Self { offset: x + width * (y + height * z), row: width, slice: width * height }
    }
}

pub fn in_bytes([x, y, z]: [usize; 3], pixel: usize) -> [usize; 3] {
    [x * pixel, y, z]
}

pub fn copy_box(dst: &mut [u8], to: Place, src: &[u8], from: Place, extent: [usize; 3]) {
    let [width, height, depth] = extent;
    for (z, y) in (0..depth).flat_map(|z| (0..height).map(move |y| (z, y))) {
        let [to, from] = [to, from].map(|place| place.offset + z * place.slice + y * place.row);
        dst[to..][..width].copy_from_slice(&src[from..][..width]);
    }
}

/// A box that touches no edge of an image, along each axis that the image has. Gives its origin
/// and its extent.
pub fn inner_box(extent: [usize; 3]) -> ([usize; 3], [usize; 3]) {
    let origin = [3, 2, 1];
    let inner = |axis: usize| (extent[axis] > 1).then(|| extent[axis] - origin[axis] - 1);
    (
        std::array::from_fn(|axis| inner(axis).map_or(0, |_| origin[axis])),
        std::array::from_fn(|axis| inner(axis).unwrap_or(1)),
    )
}
