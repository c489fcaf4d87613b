//! What each declaration claims, as C++ conditions.

use urchin_hal::driver::{DeclaredFunction, DeclaredStruct, DeclaredType};

pub struct Item {
    pub name: &'static str,
    /// C++ that the claims rest on.
    setup: String,
    /// What is claimed, in words, and the condition that shows it.
    pub claims: Vec<(String, String)>,
    /// The claims, in short.
    pub summary: String,
}

impl Item {
    pub fn source(&self) -> String {
        let asserts = self.claims.iter().map(|(words, condition)| {
            format!("static_assert({condition}, \"{}: declared {words}\");\n", self.name)
        });
        self.setup.clone() + &asserts.collect::<String>()
    }
}

pub fn constant(name: &'static str, value: i128) -> Item {
    // A compiler may make an enum with its top bit set either signed or unsigned, so only the bits
    // are compared.
    let condition = format!("({name}) == static_cast<decltype({name})>({}ull)", value as u64);
    let fits = format!("sizeof({name}) == 8 || {}", (-(1 << 31)..1 << 32).contains(&value));
    let claims = vec![(format!("as {value}"), format!("{condition} && ({fits})"))];
    Item { name, setup: String::new(), claims, summary: value.to_string() }
}

pub fn text(name: &'static str, text: &str) -> Item {
    let claims = vec![(format!("as {text}"), format!("std::string_view({name}) == {text:?}"))];
    Item { name, setup: String::new(), claims, summary: format!("{text:?}") }
}

pub fn layout(declared: &DeclaredStruct) -> Item {
    let DeclaredStruct { name, size, fields } = *declared;
    let mut claims = vec![(format!("with {size} bytes"), format!("sizeof({name}) == {size}"))];
    let mut summary = format!("{size} bytes");
    for (field, offset, size) in fields {
        let field = field.trim_start_matches("r#");
        claims.push((
            format!("with {field} at {offset}, of {size} bytes"),
            format!("offsetof({name}, {field}) == {offset} && sizeof({name}::{field}) == {size}"),
        ));
        summary += &format!(", {field} {offset}+{size}");
    }
    Item { name, setup: String::new(), claims, summary }
}

pub fn function(declared: &DeclaredFunction, structs: &[DeclaredStruct]) -> Item {
    let DeclaredFunction { name, parameters, result, .. } = *declared;
    let signature = format!("signature_of_{name}");
    // Headers rename functions with macros, but `dlsym` looks up the literal name.
    let setup =
        format!("#undef {name}\nusing {signature} = urchin::Signature<decltype(&{name})>;\n");
    let result = Shape::of(&result, structs);
    let shapes: Vec<_> = parameters.iter().map(|each| Shape::of(each, structs)).collect();
    let arity = shapes.len();
    let mut claims = vec![
        (format!("with {arity} parameters"), format!("{signature}::arity == {arity}")),
        (format!("to return {result}"), result.condition(&format!("{signature}::Result"))),
    ];
    claims.extend(shapes.iter().enumerate().map(|(index, shape)| {
        let parameter = format!("{signature}::Parameter<{index}>");
        (format!("with parameter {index} as {shape}"), shape.condition(&parameter))
    }));
    let shapes: Vec<_> = shapes.iter().map(Shape::to_string).collect();
    Item { name, setup, claims, summary: format!("({}) -> {result}", shapes.join(", ")) }
}

/// What the caller and the callee must agree on about a type. Each number is a size in bytes.
enum Shape {
    Integer(usize),
    /// A `usize`, which Urchin also uses for addresses and handles.
    Word,
    Float(usize),
    Pointer,
    PointerTo(usize),
    /// A struct, a newtype or no value.
    Other(usize),
}

impl Shape {
    fn of(declared: &DeclaredType, structs: &[DeclaredStruct]) -> Self {
        match (declared.name)() {
            "usize" => Self::Word,
            "f32" | "f64" => Self::Float(declared.size),
            name if integer_size(name).is_some() => Self::Integer(declared.size),
            name => match pointee(name) {
                Some(target) => known_size(target, structs).map_or(Self::Pointer, Self::PointerTo),
                None if name.contains("fn(") => Self::Pointer,
                None => Self::Other(declared.size),
            },
        }
    }

    fn condition(&self, of: &str) -> String {
        let sized = |bytes| format!("urchin::size<{of}> == {bytes}");
        match *self {
            Self::Integer(bytes) => format!("urchin::integer<{of}> && {}", sized(bytes)),
            Self::Word => {
                format!("urchin::pointer<{of}> || (urchin::integer<{of}> && {})", sized(8))
            }
            Self::Float(bytes) => format!("urchin::floating<{of}> && {}", sized(bytes)),
            Self::Pointer => format!("urchin::pointer<{of}>"),
            Self::PointerTo(bytes) => format!("urchin::points_to<{of}, {bytes}>"),
            Self::Other(bytes) => format!("!urchin::floating<{of}> && {}", sized(bytes)),
        }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(bytes) => write!(f, "int{}", bytes * 8),
            Self::Word => f.write_str("word"),
            Self::Float(bytes) => write!(f, "float{}", bytes * 8),
            Self::Pointer => f.write_str("pointer"),
            Self::PointerTo(bytes) => write!(f, "pointer to {bytes}"),
            Self::Other(bytes) => write!(f, "{bytes} bytes"),
        }
    }
}

fn pointee(name: &str) -> Option<&str> {
    ["*mut ", "*const ", "&mut ", "&"].iter().find_map(|prefix| name.strip_prefix(prefix))
}

fn integer_size(name: &str) -> Option<usize> {
    match name.strip_prefix(['u', 'i'])? {
        "size" => Some(8),
        bits => bits.parse::<usize>().ok().map(|bits| bits / 8),
    }
}

fn known_size(name: &str, structs: &[DeclaredStruct]) -> Option<usize> {
    if pointee(name).is_some() {
        return Some(8);
    }
    let name = name.rsplit("::").next()?;
    let declared = structs.iter().find(|each| each.name == name);
    declared.map(|each| each.size).or_else(|| integer_size(name))
}
