// Keeps a page's regions up to date, and replays a run. The server draws everything:
// this only fetches the page again, and swaps the regions that differ.
// @ts-check
"use strict";

const refreshPause = 1000;
const replayPause = 300;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const slider = /** @type {HTMLInputElement | null} */ (document.getElementById("at"));
const play = /** @type {HTMLButtonElement | null} */ (document.getElementById("play"));

/** Each region as the server last sent it. @type {Map<string, string>} */
const sent = new Map([...document.querySelectorAll("[data-region]")].map((region) => [region.id, region.innerHTML]));
/** The sections that the reader has folded or unfolded. @type {Map<string, boolean>} */
const unfolded = new Map();
let latestRequest = 0;
let playing = false;

/** @param {number} milliseconds @returns {Promise<void>} */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {Document} page */
function adopt(page) {
  for (const region of page.querySelectorAll("[data-region]")) {
    if (sent.get(region.id) === region.innerHTML) continue;
    sent.set(region.id, region.innerHTML);
    for (const section of region.querySelectorAll("details")) {
      section.open = unfolded.get(section.dataset.key ?? "") ?? section.open;
    }
    document.getElementById(region.id)?.replaceWith(region);
  }
  main.toggleAttribute("data-live", page.querySelector("main[data-live]") !== null);
  if (slider) {
    slider.max = page.getElementById("at")?.getAttribute("max") ?? slider.max;
    if (!new URL(location.href).searchParams.has("at")) slider.value = slider.max;
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  const request = ++latestRequest;
  try {
    const reply = await fetch(location.href);
    const text = await reply.text();
    if (request !== latestRequest) return;
    offline.hidden = reply.ok;
    if (reply.ok) adopt(new DOMParser().parseFromString(text, "text/html"));
  } catch {
    offline.hidden = false;
  }
}

/** Shows the slider's event. At its end, the page follows the run. @param {HTMLInputElement} at @returns {Promise<void>} */
function seek(at) {
  const address = new URL(location.href);
  address.searchParams.set("target", String(new FormData(at.form ?? undefined).get("target")));
  address.searchParams.set("at", at.value);
  if (at.value === at.max) address.searchParams.delete("at");
  history.replaceState(null, "", address);
  return refresh();
}

/** @param {HTMLInputElement} at @param {HTMLButtonElement} button @returns {Promise<void>} */
async function toggleReplay(at, button) {
  playing = !playing;
  if (!playing) return;
  button.textContent = "Pause";
  if (at.value === at.max) at.value = "0";
  while (playing && at.value !== at.max) {
    at.stepUp();
    await Promise.all([seek(at), pause(replayPause)]);
  }
  playing = false;
  button.textContent = "Replay";
}

/** @returns {Promise<void>} */
async function follow() {
  while (main.hasAttribute("data-live")) {
    await pause(refreshPause);
    if (!document.hidden && !playing) await refresh();
  }
}

main.addEventListener("click", (event) => {
  const section = event.target instanceof Element ? event.target.closest("summary")?.closest("details") : null;
  if (section?.dataset.key) unfolded.set(section.dataset.key, !section.open);
});
if (slider && play) {
  play.hidden = false;
  play.addEventListener("click", () => toggleReplay(slider, play));
  slider.addEventListener("input", () => seek(slider));
}
follow();
