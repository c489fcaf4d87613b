//! A report as text: one table for each group, aligned for a terminal and valid as Markdown.

use std::fmt;

use crate::report::{Measurement, Outcome, Report, Role, RowResult};
use crate::work::Size;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, backend, driver_version, cores, .. } = self;
        writeln!(f, "{device} ({backend}, driver {driver_version}), {cores} CPU cores")?;
        writeln!(f, "Medians ± half the range between quartiles. A bare figure is in GB/s.")?;
        if let Some(size) = self.max_size {
            writeln!(f, "Sizes are limited to {}; the targets are for full sizes.", Size(size))?;
        }
        for group in self.rows.chunk_by(|a, b| a.group == b.group) {
            writeln!(f)?;
            write_table(f, group)?;
        }
        writeln!(f)?;
        for row in &self.rows {
            for Measurement { name, outcome, .. } in &row.measurements {
                if let Outcome::Failed(reason) = outcome {
                    writeln!(f, "{name} failed at {}: {reason}", row.name())?;
                }
            }
        }
        let verdicts = || self.rows.iter().flat_map(|row| &row.verdicts);
        let met = self.met_unseen + verdicts().filter(|verdict| verdict.met).count();
        writeln!(f, "{met} of {} targets are met.", self.met_unseen + verdicts().count())
    }
}

fn write_table(f: &mut fmt::Formatter<'_>, rows: &[RowResult]) -> fmt::Result {
    let mut columns = vec![column(&rows[0].group, rows, |row| row.work.clone())];
    // A row may leave out the other adapters, which come last.
    let fullest = rows.iter().max_by_key(|row| contenders(row).count()).unwrap_or(&rows[0]);
    for (index, contender) in contenders(fullest).enumerate() {
        let cell = |row: &RowResult| contenders(row).nth(index).map(|each| figure(row, each));
        columns.push(column(&contender.name, rows, |row| cell(row).unwrap_or_default()));
    }
    columns.push(column("beside", rows, |row| {
        let yardstick = row.measurements.iter().find(|each| each.role == Role::Yardstick);
        yardstick.map(|each| format!("{} {}", each.name, figure(row, each))).unwrap_or_default()
    }));
    columns.push(column("target", rows, |row| {
        let verdicts = row.verdicts.iter().map(|verdict| {
            let word = if verdict.met { "met" } else { "MISSED" };
            format!("{}: {} {word}", verdict.target, digits(verdict.measured))
        });
        verdicts.collect::<Vec<_>>().join("; ")
    }));
    columns.retain(|cells| cells[1..].iter().any(|cell| !cell.is_empty()));

    let width = |cells: &[String]| cells.iter().map(|cell| cell.chars().count()).max();
    for cells in &mut columns {
        cells.insert(1, "-".repeat(width(cells).unwrap_or_default()));
    }
    for line in 0..rows.len() + 2 {
        for cells in &columns {
            write!(f, "| {:1$} ", cells[line], cells[1].len())?;
        }
        writeln!(f, "|")?;
    }
    Ok(())
}

fn contenders(row: &RowResult) -> impl Iterator<Item = &Measurement> {
    row.measurements.iter().filter(|each| each.role != Role::Yardstick)
}

fn column(title: &str, rows: &[RowResult], cell: impl Fn(&RowResult) -> String) -> Vec<String> {
    let cells = [title.to_owned()].into_iter().chain(rows.iter().map(cell));
    cells.map(|text| text.replace('|', "\\|").replace('<', "\\<")).collect()
}

fn figure(row: &RowResult, measurement: &Measurement) -> String {
    let timing = match &measurement.outcome {
        Outcome::Timed(timing) => timing,
        Outcome::Unsupported if measurement.role == Role::Driver => return String::new(),
        Outcome::Unsupported => return "unsupported".to_owned(),
        Outcome::Failed(_) => return "failed".to_owned(),
    };
    let median = match (row.bytes, timing.median_ns) {
        (Some(bytes), time) if timing.batch == 1 => digits(bytes as f64 / time),
        (_, time @ ..1e3) => format!("{} ns", digits(time)),
        (_, time @ ..1e6) => format!("{} µs", digits(time / 1e3)),
        (_, time) => format!("{} ms", digits(time / 1e6)),
    };
    if timing.samples < 3 { median } else { format!("{median} ±{:.0}%", timing.spread() * 100.0) }
}

/// At least three significant digits.
pub fn digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
