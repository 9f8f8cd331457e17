// What a test's script can do in a page.

/** @type {(selector: string) => HTMLElement[]} */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @type {(selector: string) => string[]} */
const texts = (selector) => all(selector).map((node) => node.textContent);

/** @type {(selector: string, text: string) => void} */
const press = (selector, text) => all(selector).find((node) => node.textContent.includes(text)).click();

/** Follows the overview's link to a function, without waiting for the event. @param {string} name */
function visit(name) {
  location.hash = all("td.name a").find((link) => link.textContent === name).getAttribute("href");
  dispatchEvent(new Event("hashchange"));
  const broken = all("article svg *").find((node) => [...node.attributes].some(({ value }) => /NaN|undefined/.test(value)));
  if (broken) throw new Error(broken.outerHTML);
}

/** Leaves a result in the document, as JSON that HTML does not escape. @param {() => unknown} test */
function answer(test) {
  /** @type {{value: unknown, errors: string[]}} */
  const result = { value: null, errors: [] };
  addEventListener("error", (event) => result.errors.push(event.message));
  try {
    result.value = test();
  } catch (error) {
    result.errors.push(error.stack);
  }
  const escaped = (/** @type {string} */ letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const textContent = JSON.stringify(result).replace(/[^ -~]|[<>&]/g, escaped);
  document.body.append(Object.assign(document.createElement("pre"), { id: "answer", textContent }));
}
