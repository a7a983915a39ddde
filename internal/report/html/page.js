"use strict";
(() => {
  const form = document.getElementById("filters");
  if (!form) return;
  const pageSize = 100;
  const rows = [...document.querySelectorAll(".finding")];
  const more = document.getElementById("more");
  const { verdict, search, severity, ecosystem, fails } = form.elements;
  let limit = pageSize;

  function render() {
    const words = search.value.toLowerCase().split(/\s+/);
    let matching = 0;
    for (const row of rows) {
      const facts = row.dataset;
      const matches =
        (!verdict.value || facts.verdict === verdict.value) &&
        (!ecosystem.value || facts.ecosystem === ecosystem.value) &&
        (!fails.checked || "fails" in facts) &&
        Number(facts.severity) >= Number(severity.value) &&
        words.every((word) => facts.words.includes(word));
      if (matches) matching++;
      row.hidden = !matches;
      row.classList.toggle("later", matches && matching > limit);
    }
    more.hidden = matching <= limit;
    document.getElementById("findings").hidden = matching === 0;
    document.getElementById("shown").textContent =
      matching === 0 ? "No finding matches." : `Showing ${Math.min(matching, limit)} of ${matching}.`;
  }

  function filter() {
    limit = pageSize;
    render();
  }

  function followLink() {
    const index = rows.findIndex((row) => "#" + row.id === location.hash);
    if (index < 0) return;
    form.reset();
    limit = Math.max(limit, index + 1);
    render();
    rows[index].open = true;
    rows[index].scrollIntoView();
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    limit += 4 * pageSize;
    render();
  });
  for (const button of document.querySelectorAll("[data-search]")) {
    button.addEventListener("click", () => {
      form.reset();
      search.value = button.dataset.search;
      filter();
    });
  }
  addEventListener("hashchange", followLink);
  form.hidden = document.getElementById("paging").hidden = false;
  render();
  followLink();
})();
