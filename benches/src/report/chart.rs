//! The ratios as an SVG bar chart. The axis is logarithmic and bars start at 1, so that twice as
//! fast and twice as slow are equally long.

use super::{Results, geometric_mean, ratio};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 140.0;
const PLOT_WIDTH: f64 = 470.0;
const TOP: f64 = 64.0;
const LINE: f64 = 22.0;

pub(super) fn draw(results: &Results) -> String {
    let bar = |row: &'_ crate::row::Row| Some((row.ratio()?, row.ranked_rivals()[0].0.to_owned()));
    let mut bars: Vec<_> =
        results.iter().filter_map(|(row, _)| Some((&row.workload, bar(row)?))).collect();
    bars.sort_by(|left, right| right.1.0.total_cmp(&left.1.0));
    let doublings = || bars.iter().map(|(_, (ratio, _))| ratio.log2());
    let least = doublings().fold(0.0, f64::min).floor();
    let most = doublings().fold(1.0, f64::max).ceil();
    let x = |ratio: f64| LEFT + (ratio.log2() - least) / (most - least) * PLOT_WIDTH;
    let bottom = TOP + LINE * bars.len() as f64;
    let height = bottom + 30.0;
    let mean = geometric_mean(results).map(ratio).unwrap_or_default();

    let mut svg = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!(r##"<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>"##),
        text(
            16.0,
            26.0,
            r#"font-size="16" font-weight="bold""#,
            "Times as fast as the fastest rival",
        ),
        text(16.0, 46.0, "", &format!("Geometric mean {mean}")),
    ];
    for tick in (least as i32..=most as i32).map(|doublings| 2_f64.powi(doublings)) {
        let (x, colour) = (x(tick), if tick == 1.0 { "#1f2328" } else { "#d1d9e0" });
        svg.push(format!(r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#));
        svg.push(text(x, bottom + 18.0, r#"text-anchor="middle""#, &format!("{tick}×")));
    }
    for (index, (name, (value, rival))) in bars.iter().enumerate() {
        let y = TOP + LINE * index as f64;
        let (start, end) = (x(value.min(1.0)), x(value.max(1.0)));
        let colour = if *value < 1.0 { "#bc4c00" } else { "#0969da" };
        let (top, width) = (y + 4.0, end - start);
        svg.extend([
            text(LEFT - 8.0, y + 15.0, r#"text-anchor="end""#, name),
            format!(
                r#"<rect x="{start:.1}" y="{top}" width="{width:.1}" height="14" fill="{colour}"/>"#
            ),
            text(end + 6.0, y + 15.0, "", &format!("{}× {rival}", ratio(*value))),
        ]);
    }
    svg.join("\n") + "\n</svg>\n"
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y}" {attributes}>{content}</text>"#)
}
