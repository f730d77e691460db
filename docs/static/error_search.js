// Sphinx finds only pages that hold every word of a query, and a pasted error always has some words
// of the reader's own. So we also compare the query with each line of the errors page, by pairs of
// neighbouring words, and put the entries that match first. site_hooks.py supplies ERROR_LINES.

function wordPairs(text) {
  const words = text
    .toLowerCase()
    .replace(/\S*[\\/]\S*/g, " ") // paths
    .replace(/(np\.int\d+\(|\b)\d\w*(\W+\d\w*)*/g, "0") // numbers, addresses and shapes
    .replace(/caught \w+/g, "caught") // the type of a worker's error
    .match(/\w+/g) ?? [];
  return new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`));
}

// Returns Sphinx's result arrays, one for each entry, with the best last.
function errorHits(query) {
  const asked = wordPairs(query);
  const hits = [];
  for (const { line, title, anchor } of ERROR_LINES) {
    const quoted = wordPairs(line);
    const shared = [...quoted].filter((pair) => asked.has(pair)).length;
    const holdsTheLine = shared >= 0.6 * quoted.size;
    const isPartOfTheLine = shared >= 2 && shared >= 0.7 * asked.size;
    if (holdsTheLine || isPartOfTheLine) {
      const score = shared / (asked.size + quoted.size);
      const start = line.length > 160 ? `${line.slice(0, 160)}…` : line;
      hits.push(["docs/errors", `Errors > ${title}`, `#${anchor}`, start, score, "", "title"]);
    }
  }
  hits.sort((one, other) => one[4] - other[4]);
  return hits.filter((hit, at) => !hits.slice(at + 1).some((better) => better[2] === hit[2]));
}

function pointToTheErrorsPage() {
  const advice = document.createElement("p");
  advice.innerHTML =
    'If this is an error, look for a similar one in <a href="docs/errors.html">Errors and silent' +
    " bugs</a>, or search for fewer of its words.";
  document.getElementById("search-results").append(advice);
}

// This runs before Sphinx's own listener starts the search. Sphinx has a hook to score its hits,
// and none to add one.
document.addEventListener("DOMContentLoaded", () => {
  const ordinaryHits = Search._performSearch;
  Search._performSearch = (query, terms, excluded, highlighted, ...rest) => {
    let hits = errorHits(query);
    if (!hits.length && /^KeyError: ['"]/.test(query)) hits = errorHits("KeyError: 'label'");
    if (hits.length) {
      // Otherwise each word of the message would be marked, here and all over the next page.
      highlighted.clear();
      localStorage.removeItem("sphinx_highlight_terms");
    }
    const isNew = (hit) => !hits.some((ours) => ours[0] === hit[0] && ours[2] === hit[2]);
    const others = ordinaryHits(query, terms, excluded, highlighted, ...rest).filter(isNew);
    // A heading that is the whole query comes first, which in this list is last.
    const isTheQuery = (hit) => hit[1].toLowerCase().endsWith(` > ${query.trim().toLowerCase()}`);
    others.sort((one, other) => isTheQuery(one) - isTheQuery(other));
    if (!others.length && !hits.length) pointToTheErrorsPage();
    return [...others, ...hits];
  };
});
