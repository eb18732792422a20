// A network's links in words. None says more than that one taxon's abundance precedes a change.
import type { Api } from "../../api/types";
import { distinctNames } from "../../text/taxa";

export type Network = Api["NetworkResult"];

/** The surest first, by the test that selects them. */
export function namedLinks({ taxa, links }: Network) {
  const nameOf = distinctNames(taxa);
  return links
    .map((link) => ({ ...link, from: nameOf(link.source), to: nameOf(link.target) }))
    .sort((a, b) => (a.q ?? 2) - (b.q ?? 2) || (a.p ?? 2) - (b.p ?? 2));
}

export type Link = ReturnType<typeof namedLinks>[number];

export const rises = ({ direction, effect }: Link) =>
  direction == null ? (effect ?? 0) > 0 : direction === "up";

export const changeOf = (link: Link) => (rises(link) ? "a rise" : "a fall");

export const linkInWords = (link: Link) =>
  `More ${link.from} precedes ${changeOf(link)} of ${link.to}`;
