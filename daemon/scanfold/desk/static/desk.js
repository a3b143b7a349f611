// Every page works without this script. It adds keys, the preview, and saving without a wait.
"use strict";
document.documentElement.classList.add("scripted");

const preview = document.querySelector(".preview");
const cards = () => [...document.querySelectorAll(".card")];
const previews = new Map(); // by address: the promise of its HTML
let current = null;

function element(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

function fetchPreview(card) {
  const address = card.dataset.preview;
  if (!previews.has(address)) {
    const html = fetch(address).then((answer) => (answer.ok ? answer.text() : Promise.reject()));
    previews.set(address, html.catch(() => (previews.delete(address), "")));
  }
  return previews.get(address);
}

async function showPreview(card) {
  if (!preview?.offsetParent) return;
  preview.setAttribute("aria-busy", "true"); // it still shows the last document
  const html = await fetchPreview(card);
  if (card.dataset.preview !== current.dataset.preview) return;
  preview.replaceChildren(element(html));
  preview.removeAttribute("aria-busy");
  preview.scrollTop = 0;
  // A page that needs a look comes first, and stays in view.
  const guess = current.matches(".to-check") ? null : current.querySelector(".guess [name]");
  markField(document.activeElement.name ?? guess?.name);
  const next = cards()[cards().indexOf(current) + 1];
  if (next) new Image().src = element(await fetchPreview(next)).querySelector("img")?.getAttribute("src") ?? "";
}

function markField(name, always = false) {
  for (const place of document.querySelectorAll(".place")) {
    const isMeant = place.classList.toggle("current", place.dataset.field === name);
    // On a narrow screen the page lies below the fields, which have to stay in view.
    if (isMeant && (always || innerWidth > 1000)) reveal(place);
  }
}

function reveal(mark) {
  const box = mark.getBoundingClientRect();
  if (box.top > 40 && box.bottom < innerHeight - 40) return;
  (mark.closest(".preview") ?? window).scrollBy(0, box.top - innerHeight / 2);
}

function move(from, step) {
  const all = cards();
  const card = all[from ? all.indexOf(from) + step : 0];
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
  return card;
}

async function send(card, form, button) {
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form));
  const staysOpen = card.matches(".to-check") && address.endsWith("/save");
  card.setAttribute("aria-busy", "true");
  if (staysOpen || !move(card, 1)) card.focus({ preventScroll: true });
  let page = null;
  try {
    const answer = await fetch(address, { method: "POST", body, headers: { "X-Card": "1" } });
    page = element(await answer.text());
  } catch {} // it is told below
  const fresh = page?.querySelector(".card");
  card.removeAttribute("aria-busy");
  if (fresh) replace(card, fresh);
  else complain(form, page?.querySelector("h1")?.textContent ?? document.body.dataset.offline);
  const problem = (fresh ?? card).querySelector(".wrong input, .problem");
  if (problem && !document.activeElement.matches("input, select")) {
    (problem.matches("input") ? problem : (fresh ?? card)).focus();
  }
}

function replace(card, fresh) {
  const hadFocus = card.contains(document.activeElement);
  previews.delete(card.dataset.preview);
  if (fresh.querySelector(".typed")) fresh.classList.add("changed");
  card.replaceWith(fresh);
  if (hadFocus) fresh.focus({ preventScroll: true });
  for (const count of document.querySelectorAll("[data-counts-open]")) {
    count.textContent = count.closest("section").querySelectorAll(".card.open").length;
  }
}

function complain(form, text) {
  form.querySelector(".problem")?.remove();
  form.prepend(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text }));
}

document.addEventListener("focusin", ({ target }) => {
  const card = target.closest(".card");
  if (card && card !== current) {
    current?.classList.remove("current");
    (current = card).classList.add("current");
    showPreview(card);
  } else markField(target.name);
});

document.addEventListener("input", ({ target }) => {
  if (target.closest(".fields")) (target.closest(".card") ?? target.form).classList.add("changed");
});

// While one of these fields has the focus, a click on the page fills it, which saves the typing.
const amount = ({ word }) => word.match(/-?\d([\d.,']*\d)?/)?.[0];
const FROM_PAGE = {
  sender: ({ line }) => line,
  number: ({ word }) => word.replace(/^.*[:#]|[.,;]$/g, ""),
  total: amount,
  net: amount,
  tax: amount,
};

function fieldToFill(event) {
  const input = document.activeElement;
  return event.target.closest(".picture") && input.matches(".fields input:read-write") && FROM_PAGE[input.name] && input;
}

async function fill(input, picture, { clientX, clientY }) {
  const box = picture.getBoundingClientRect();
  const scale = picture.querySelector("svg").viewBox.baseVal.width / box.width;
  const [x, y] = [clientX - box.left, clientY - box.top].map((length) => Math.round(length * scale));
  const answer = await fetch(`${picture.querySelector("img").src}/text?x=${x}&y=${y}`);
  const text = answer.ok && FROM_PAGE[input.name](await answer.json());
  if (!text) return;
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("mousedown", (event) => {
  if (fieldToFill(event)) event.preventDefault(); // the field keeps the focus
});

document.addEventListener("click", (event) => {
  const input = fieldToFill(event);
  if (input) return fill(input, event.target.closest(".picture"), event);
  const name = event.target.closest("[data-field]")?.dataset.field;
  if (!name || !document.querySelector(`.place[data-field="${name}"]`)) return;
  event.preventDefault();
  if (event.target.matches(".where")) markField(name, true);
  else (current ?? document).querySelector(`[name="${name}"]`)?.focus();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  const busy = form.closest(".card") ?? form;
  if (form.method !== "post") return;
  if (busy.hasAttribute("aria-busy")) return event.preventDefault();
  if (busy === form) return form.setAttribute("aria-busy", "true");
  event.preventDefault();
  send(busy, form, event.submitter);
});

function freeForms() {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
}

addEventListener("pageshow", freeForms);

addEventListener("beforeunload", (event) => {
  // What was typed would be lost, and the answer to a card that was sent may be a refusal.
  if (!document.querySelector(".card[aria-busy], .changed:not([aria-busy])")) return;
  event.preventDefault();
  freeForms();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const card = target.closest(".card");
  if (target.matches("input, select")) {
    if (key === "Escape") card ? card.focus() : target.blur();
    else if (key === "Enter" && target.matches(".fields select")) target.form.requestSubmit();
    else return;
  } else if (key === "/") document.querySelector("[name=q]")?.select();
  else if ((key === "j" || key === "ArrowDown") && cards().length) move(card ?? current, 1);
  else if ((key === "k" || key === "ArrowUp") && cards().length) move(card ?? current, -1);
  else if (!card || event.repeat || (key === "Enter" && target !== card)) return;
  else if (key === "e") {
    const input = card.querySelector(".guess :is(input, select)") ?? card.querySelector(".field input");
    input?.focus();
    input?.select?.();
  } else {
    const control = /^\w+$/.test(key) && card.querySelector(`[data-key~="${key}"]`);
    if (control && control.offsetParent) control.click();
    else if (key === "Enter") move(card, 1);
    else return;
  }
  event.preventDefault();
});

if (preview) cards()[0]?.focus({ preventScroll: true });
addEventListener("load", () => {
  // The browser may have scrolled back to where the list was left.
  const isInView = (card) => card.getBoundingClientRect().top >= 0;
  if (preview && current && !isInView(current)) cards().find(isInView)?.focus({ preventScroll: true });
  const hit = document.querySelector(`${location.hash.match(/^#page-\d+$/) ?? ""} .hit`);
  if (hit) reveal(hit);
});
