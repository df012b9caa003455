// Every page works without this file. It adds copy buttons, results as you
// type, and keyboard control. All markup comes from the server.
"use strict";

const box = document.getElementById("q");
const main = document.getElementById("main");
const announce = (text) => (document.getElementById("announce").textContent = text);

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // The clipboard is closed to pages on plain HTTP.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    announce(button.textContent);
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

const tab = document.querySelector(".tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;

// The search page replaces its results; any other lists the best under the box.
const onSearchPage = location.pathname === "/search";
const popup = Object.assign(document.createElement("div"), { className: "popup", id: "suggestions", hidden: true });
let request, timer;

function searchURL() {
  const params = new URLSearchParams(onSearchPage ? location.search : "");
  params.set("q", box.value);
  params.delete("page");
  return "/search?" + params;
}

function closePopup() {
  if (onSearchPage) return;
  clearTimeout(timer);
  request?.abort();
  popup.hidden = true;
}

async function search() {
  request?.abort();
  if (!onSearchPage && !box.value.trim()) return closePopup();
  request = new AbortController();
  const url = searchURL();
  let page;
  try {
    const answer = await fetch(url, { signal: request.signal });
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    return; // overtaken by a later key, or offline; Enter still submits
  }
  const results = page.getElementById("results");
  if (!results) return;
  announce(results.dataset.status);
  if (onSearchPage) {
    document.title = page.title;
    main.replaceChildren(results);
    history.replaceState(null, "", url);
    return;
  }
  const rows = results.querySelector(".rows");
  while (rows?.children.length > 6) rows.lastElementChild.remove();
  const all = Object.assign(document.createElement("a"), { className: "all", href: url, textContent: results.dataset.status });
  popup.replaceChildren(rows ?? "", all);
  popup.hidden = false;
}

if (box) {
  box.form.append(popup);
  const soon = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(search, 80); // half-typed pinyin is no query
  };
  box.addEventListener("input", soon);
  box.addEventListener("compositionend", soon);
  box.form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.assign(searchURL());
  });
  box.form.addEventListener("focusout", (event) => {
    if (event.relatedTarget && !box.form.contains(event.relatedTarget)) closePopup();
  });
}

document.addEventListener("click", (event) => {
  if (!box?.form.contains(event.target)) closePopup();
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  if (!box || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && !event.target.matches("input, select, textarea")) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    if (menu) {
      menu.open = false;
      menu.firstElementChild.focus();
    } else if (!popup.hidden) {
      event.preventDefault();
      closePopup();
      box.focus();
    }
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const stops = [box, ...document.querySelectorAll(onSearchPage ? "#results .row-name" : ".popup:not([hidden]) :is(.row-name, .all)")];
    const at = stops.indexOf(document.activeElement);
    if (at < 0) return;
    event.preventDefault();
    stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  }
});
