// A sentence may start with a column's name in lower case, so Intl.Segmenter will not do.
const BETWEEN = /(?<=\. )(?<!\b(?:[A-Z]|spp?|subsp|str|cf|al)\. )/;

/** Each keeps the space after it, so that together they are the text. */
export const sentencesOf = (text: string) => text.split(BETWEEN);
