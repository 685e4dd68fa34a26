//! The wide check: a line for each feature, with both of its sizes.

use super::{Results, Table, ratio, time};
use crate::{
    row::Row,
    wide::{CAST_FAMILIES, MOST_OVER_PLAIN, Size},
};

/// There are too many pairs of dtypes to show them all.
const CASTS_SHOWN: usize = 4;

type Line<'a> = (&'a str, [Option<&'a Row>; 2]);

pub(super) fn table(results: &Results) -> String {
    let mut lines = lines(results);
    for family in CAST_FAMILIES {
        let (mut casts, others): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(|(feature, _)| feature.starts_with(family));
        lines = others;
        for size in 0..Size::ALL.len() {
            let over = |line: &Line| line.1[size].and_then(over_plain).unwrap_or(0.0);
            casts.sort_by(|left, right| over(right).total_cmp(&over(left)));
            lines.extend(casts.drain(..CASTS_SHOWN.min(casts.len())));
        }
    }

    let mut table =
        Table::new("feature|>tiny|>plain loop|>over it|>large|>1 thread|>plain loop|>over it");
    for (feature, [tiny, large]) in lines {
        let ours = |row: &Row| time(row.ours_ns);
        let plain = |row: &Row| Some(time(row.ranked_rivals().first()?.1));
        let over = |row: &Row| {
            Some(format!("{}{}", if is_flagged(row) { "! " } else { "" }, ratio(over_plain(row)?)))
        };
        table.push([
            Some(feature.to_owned()),
            tiny.map(ours),
            tiny.and_then(plain),
            tiny.and_then(over),
            large.map(ours),
            large.and_then(|row| row.ours_one_thread_ns).map(time),
            large.and_then(plain),
            large.and_then(over),
        ]);
    }
    let [tiny, large] = Size::ALL.map(|size| {
        let rows = results.iter().filter(|(row, _)| row.workload.ends_with(size.suffix()));
        format!("{} of {}", rows.clone().filter(|(row, _)| is_flagged(row)).count(), rows.count())
    });
    format!(
        "{table}\nOver {MOST_OVER_PLAIN} times the plain loop (`!`): {tiny} tiny and {large} large cases.\n\
         Of the checked casts and of the lossy ones, the table shows the {CASTS_SHOWN} worst at each size.\n"
    )
}

fn lines<'a>(results: &Results<'a>) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = Vec::new();
    for &(row, _) in results {
        for (column, size) in Size::ALL.into_iter().enumerate() {
            let name = row.workload.trim_start_matches("wide-");
            let Some(feature) = name.strip_suffix(size.suffix()) else { continue };
            let mut line = lines.pop_if(|line| line.0 == feature).unwrap_or((feature, [None; 2]));
            line.1[column] = Some(row);
            lines.push(line);
        }
    }
    lines
}

fn over_plain(row: &Row) -> Option<f64> {
    row.ratio().map(f64::recip)
}

fn is_flagged(row: &Row) -> bool {
    over_plain(row).is_some_and(|times| times > MOST_OVER_PLAIN)
}
