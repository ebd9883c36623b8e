const search = document.getElementById("search");
const differs = document.getElementById("differs");
const dialog = document.getElementById("evidence");
const scenarios = [...document.querySelectorAll("tbody")];
const verbatim = new Set(["request", "sent", "received", "rerun"]);

function filter() {
  const words = search.value.toLowerCase().split(" ");
  for (const scenario of scenarios) {
    scenario.hidden = !words.every((word) => scenario.dataset.search.includes(word));
  }
  document.body.classList.toggle("only-differences", differs.checked);
  const shown = scenarios.filter((s) => !s.hidden && (!differs.checked || "differs" in s.dataset));
  document.getElementById("count").textContent = shown.length + " of " + scenarios.length + " shown";
}

// Reformatting is only for bodies that survive it: big numbers and repeated keys are often the point.
function indented(text) {
  try {
    const value = JSON.parse(text);
    return JSON.stringify(value) === text.trim() ? JSON.stringify(value, null, 2) : text;
  } catch {
    return text;
  }
}

function element(tag, content) {
  const node = document.createElement(tag);
  node.append(content);
  return node;
}

function show(indexes) {
  const list = dialog.querySelector("dl");
  list.replaceChildren();
  for (let i = 0; i < indexes.length; i += 2) {
    const label = texts[indexes[i]];
    const text = texts[indexes[i + 1]];
    list.append(element("dt", label), element("dd", verbatim.has(label) ? element("pre", indented(text)) : text));
  }
  dialog.showModal();
  dialog.scrollTop = 0;
}

search.addEventListener("input", filter);
differs.addEventListener("change", filter);
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
document.querySelector("table").addEventListener("click", (event) => {
  if (event.target.matches("button")) show(evidence[event.target.value]);
});
filter();
