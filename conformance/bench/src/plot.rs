//! As SVG: bandwidth against pattern size and row width, and whole programs' speed over CUDA's.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::report::{Axis, Report, Role, RowResult};
use crate::whole_programs;

const FONT: &str = "sans-serif";
const URCHIN_COLOUR: RGBColor = RGBColor(0, 114, 178);
const PEER_COLOURS: [RGBColor; 3] =
    [RGBColor(213, 94, 0), RGBColor(204, 121, 167), RGBColor(230, 159, 0)];

struct Curve<'a> {
    name: &'a str,
    role: Role,
    /// Bytes, and GB/s.
    points: Vec<(f64, f64)>,
}

/// The name and the text of each plot for which the report has rows.
pub fn plots(report: &Report) -> Result<Vec<(&'static str, String)>> {
    let mut plots = Vec::new();
    for (axis, name, title, label) in [
        (Axis::Pattern, "fill-by-pattern.svg", "Large fill", "pattern size in bytes"),
        (Axis::Width, "copy-by-width.svg", "2D copy on the device", "row width in bytes"),
    ] {
        let on_axis = |row: &&RowResult| row.point.is_some_and(|point| point.axis == axis);
        let curves = curves(&report.rows.iter().filter(on_axis).collect::<Vec<_>>());
        if !curves.is_empty() {
            plots.push((name, draw(&format!("{title}, {}", report.device), label, &curves)?));
        }
    }
    let programs =
        Vec::from_iter(report.rows.iter().filter(|row| row.group == whole_programs::GROUP));
    if !programs.is_empty() {
        plots.push((
            "programs.svg",
            draw_ratios(&format!("Whole programs, {}", report.device), &programs)?,
        ));
    }
    Ok(plots)
}

/// A bar for each build of each program, but for the CUDA one that they are measured by.
fn draw_ratios(title: &str, rows: &[&RowResult]) -> Result<String> {
    let speed = |row: &RowResult, build: usize| {
        let cuda = row.measurements.iter().find(|each| each.role == Role::Yardstick)?;
        Some(cuda.timing()?.median_ns / row.measurements.get(build)?.timing()?.median_ns)
    };
    let top = rows
        .iter()
        .flat_map(|row| [0, 1].map(|build| speed(row, build)))
        .flatten()
        .fold(1.0, f64::max);
    let name = |at: &f64| {
        let row = rows.get(at.round() as usize).filter(|_| (at - at.round()).abs() < 0.01);
        row.and_then(|row| row.work.split(':').next()).unwrap_or_default().to_owned()
    };
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (800, 440)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let right = rows.len() as f64 - 0.5;
    let mut chart = frame(&canvas, title).build_cartesian_2d(-0.5..right, 0.0..top * 1.25)?;
    (chart.configure_mesh().disable_x_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.1)))
        .label_style((FONT, 16))
        .x_labels(rows.len())
        .x_label_formatter(&name)
        .y_desc("speed over CUDA's")
        .draw()?;
    for (build, colour) in [URCHIN_COLOUR, PEER_COLOURS[2]].into_iter().enumerate() {
        let bar = |(index, row): (usize, &&RowResult)| {
            let left = index as f64 + 0.35 * (build as f64 - 1.0);
            Some(Rectangle::new([(left, 0.0), (left + 0.35, speed(row, build)?)], colour.filled()))
        };
        chart
            .draw_series(rows.iter().enumerate().filter_map(bar))?
            .label(rows[0].measurements.get(build).map_or("", |each| &each.name))
            .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 16, y + 6)], colour.filled()));
    }
    chart.draw_series(LineSeries::new([(-0.5, 1.0), (right, 1.0)], BLACK))?;
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .label_font((FONT, 16))
        .draw()?;
    canvas.present()?;
    drop((chart, canvas));
    Ok(svg)
}

fn frame<'a, 'b, B: DrawingBackend>(
    canvas: &'a DrawingArea<B, Shift>,
    title: &str,
) -> ChartBuilder<'a, 'b, B> {
    let mut builder = ChartBuilder::on(canvas);
    builder
        .caption(title, (FONT, 22))
        .margin(16)
        .margin_right(32)
        .x_label_area_size(44)
        .y_label_area_size(64);
    builder
}

/// Urchin's comes last, to be drawn on top.
fn curves<'a>(rows: &[&'a RowResult]) -> Vec<Curve<'a>> {
    let contenders = rows.first().into_iter().flat_map(|row| row.measurements.iter().enumerate());
    let curves = contenders.rev().map(|(index, first)| {
        let point = |row: &&RowResult| {
            let time = row.measurements.get(index)?.timing()?.median_ns;
            Some((row.point?.x as f64, row.bytes? as f64 / time))
        };
        Curve {
            name: &first.name,
            role: first.role,
            points: rows.iter().filter_map(point).collect(),
        }
    });
    curves.filter(|curve| !curve.points.is_empty()).collect()
}

fn draw(title: &str, label: &str, curves: &[Curve<'_>]) -> Result<String> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let right = points().map(|point| point.0).fold(2.0, f64::max);
    let bottom = points().map(|point| point.1).fold(f64::MAX, f64::min);
    let top = points().map(|point| point.1).fold(0.0, f64::max);
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (800, 440)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = frame(&canvas, title).build_cartesian_2d(
        (0.8..right * 1.25).log_scale().base(4.0),
        (bottom / 2.0..top * 2.0).log_scale(),
    )?;
    (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.1)))
        .label_style((FONT, 16))
        .x_labels(12)
        .x_label_formatter(&|bytes| format!("{bytes:.0}"))
        .y_label_formatter(&|speed| ((speed * 1e4).round() / 1e4).to_string())
        .x_desc(label)
        .y_desc("GB/s")
        .draw()?;
    for (index, curve) in curves.iter().enumerate() {
        // Curves often coincide, so those beneath are wider.
        let (colour, width) = match curve.role {
            Role::Urchin => (URCHIN_COLOUR, 2),
            Role::Driver => (RGBColor(0, 158, 115), 1),
            Role::Yardstick => (RGBColor(205, 205, 205), 9),
            Role::Peer => (PEER_COLOURS[(index + 2) % PEER_COLOURS.len()], 3),
        };
        let style = colour.filled().stroke_width(width);
        chart
            .draw_series(LineSeries::new(curve.points.iter().copied(), style).point_size(3))?
            .label(curve.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    (chart.configure_series_labels().position(SeriesLabelPosition::MiddleRight))
        .label_font((FONT, 16))
        .background_style(WHITE.mix(0.9))
        .draw()?;
    canvas.present()?;
    drop((chart, canvas));
    Ok(svg)
}
