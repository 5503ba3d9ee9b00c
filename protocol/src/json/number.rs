//! Numbers as other languages print them after parsing them.

pub(super) fn as_javascript(raw: &str, out: &mut String) {
    match finite(raw) {
        Some(number) => out.push_str(ryu_js::Buffer::new().format_finite(number)),
        None => out.push_str("null"),
    }
}

pub(super) fn as_python(raw: &str, out: &mut String) {
    let is_float = raw.contains(['.', 'e', 'E']);
    match finite(raw) {
        Some(number) if is_float => out.push_str(&python_float(number)),
        _ if raw == "-0" => out.push('0'),
        // Integers are exact at any size. For a float that overflows Python prints `Infinity`,
        // which is not JSON, so that too stays as written.
        _ => out.push_str(raw),
    }
}

fn finite(raw: &str) -> Option<f64> {
    raw.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Python picks the same digits as JavaScript, which in a tie are not those of Rust's `{:e}`.
fn python_float(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let mut buffer = ryu_js::Buffer::new();
    let shortest = buffer.format_finite(number.abs());
    if number != 0.0 && !(1e-4..1e16).contains(&number.abs()) {
        return format!("{sign}{}", scientific(shortest));
    }
    let fraction = if shortest.contains('.') { "" } else { ".0" };
    format!("{sign}{shortest}{fraction}")
}

/// Turns a positive decimal into one digit, any others after a point, and a signed exponent of
/// at least two digits.
fn scientific(decimal: &str) -> String {
    let (mantissa, exponent) = decimal.split_once('e').unwrap_or((decimal, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_start_matches('0');
    let shift = significant.len().cast_signed() - fraction.len().cast_signed() - 1;
    let exponent = exponent.parse::<isize>().unwrap_or_default() + shift;
    let (first, others) = significant.trim_end_matches('0').split_at(1);
    let point = if others.is_empty() { "" } else { "." };
    format!("{first}{point}{others}e{exponent:+03}")
}
