// The network as a ring of taxa, with an arrow for each link.
import { max } from "d3-array";
import { type Chart, DOWN, INK, LETTER_WIDTH, tip, UP } from "../../figures/chart";
import { naturalOrder } from "../../study/exposure";
import { wrapped } from "../../text/taxa";
import { type Link, linkInWords, rises } from "./reading";

const MOST_ARROWS = 80;
const NAME_LETTERS = 28;
const LEAST_RADIUS = 150;
const ROOM_PER_TAXON = 4.5;
const GAP = 13;
/** Keeps apart the two arrows between one pair. */
const SIDESTEP = 3;

const at = (field: string) => ({ field, type: "quantitative", scale: null, axis: null }) as const;
const degrees = (angle: number) => (angle * 180) / Math.PI;

function ring(names: string[], width: number) {
  const lines = names.map((name) => wrapped(name, NAME_LETTERS));
  const margin = GAP + LETTER_WIDTH * (max(lines.flat(), ({ length }) => length) ?? 0);
  const wanted = Math.max(LEAST_RADIUS, ROOM_PER_TAXON * names.length);
  const radius = Math.max(40, Math.min(wanted, width / 2 - margin - GAP));
  const place = (angle: number, reach: number) => ({
    x: width / 2 + reach * Math.cos(angle),
    y: radius + margin + reach * Math.sin(angle),
  });
  const nodes = names.map((name, index) => {
    const angle = (2 * Math.PI * (index + 0.5)) / names.length - Math.PI / 2;
    const left = Math.cos(angle) < 0;
    const label = place(angle, radius + GAP);
    return {
      name,
      ...place(angle, radius),
      label: { ...label, left, text: lines[index], turn: degrees(angle) - (left ? 180 : 0) },
    };
  });
  return { nodes, height: 2 * (radius + margin) };
}

interface Point {
  x: number;
  y: number;
}

function arrow(from: Point, to: Point) {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return {
    x: from.x + GAP * cos - SIDESTEP * sin,
    y: from.y + GAP * sin + SIDESTEP * cos,
    x2: to.x - GAP * cos - SIDESTEP * sin,
    y2: to.y - GAP * sin + SIDESTEP * cos,
    turn: degrees(angle),
  };
}

export function networkChart(selected: Link[]): Chart {
  const links = selected.slice(0, MOST_ARROWS);
  const names = [...new Set(links.flatMap(({ from, to }) => [from, to]))].sort(naturalOrder);
  const strongest = max(links, ({ effect }) => Math.abs(effect ?? 0)) ?? 1;
  const cut =
    links.length < selected.length ? ` Only the likeliest ${links.length} are drawn.` : "";
  const spec: Chart["spec"] = (width) => {
    const { nodes, height } = ring(names, width);
    const nodeOf = (name: string) => nodes[names.indexOf(name)] ?? { x: 0, y: 0 };
    const arrows = links.map((link) => ({
      ...link,
      ...arrow(nodeOf(link.from), nodeOf(link.to)),
      words: linkInWords(link),
      colour: rises(link) ? UP : DOWN,
      thickness: 1 + (3 * Math.abs(link.effect ?? 0)) / strongest,
    }));
    const shared = {
      color: { field: "colour", type: "nominal" as const, scale: null },
      tooltip: [tip("words", "Link"), tip("effect", "Effect", "+.2~r"), tip("q", "q", ".2~r")],
    };
    const labels = (left: boolean) => ({
      data: { values: nodes.map(({ label }) => label).filter((label) => label.left === left) },
      mark: { type: "text", color: INK, align: left ? "right" : "left" } as const,
      encoding: { x: at("x"), y: at("y"), angle: at("turn"), text: { field: "text" } },
    });
    return {
      width,
      height,
      padding: 0,
      autosize: "pad",
      layer: [
        {
          data: { values: arrows },
          mark: { type: "rule", opacity: 0.65, cursor: "pointer" },
          encoding: {
            ...shared,
            x: at("x"),
            y: at("y"),
            x2: { field: "x2" },
            y2: { field: "y2" },
            strokeWidth: at("thickness"),
          },
        },
        {
          data: { values: arrows },
          mark: {
            type: "point",
            shape: "M1,0L-1,.6L-1,-.6Z",
            filled: true,
            size: 150,
            opacity: 1,
            cursor: "pointer",
          },
          encoding: { ...shared, x: at("x2"), y: at("y2"), angle: at("turn") },
        },
        {
          data: { values: nodes },
          mark: { type: "circle", color: INK, size: 90, opacity: 1 },
          encoding: { x: at("x"), y: at("y"), tooltip: [tip("name", "Taxon")] },
        },
        labels(true),
        labels(false),
      ],
    };
  };
  return {
    title: "Network",
    caption:
      "An arrow leads from a taxon to one whose change its abundance precedes. A thicker arrow is " +
      `a larger effect. Taxa without a selected link are left out.${cut}`,
    rows: links,
    key: [
      { mark: "line", color: UP, text: "More of it precedes a rise" },
      { mark: "line", color: DOWN, text: "More of it precedes a fall" },
    ],
    spec,
  };
}
