// The token: asked for once, and kept in this browser for this address and path prefix.
import { fixed } from "./dom.js";

const key = `gpubench token ${location.pathname}`;
const dialog = /** @type {HTMLDialogElement} */ (fixed("#token"));
const input = /** @type {HTMLInputElement} */ (fixed("#token input"));
const forget = fixed("#forget");

/** Shared by all the requests that wait for the open dialog. @type {Promise<void> | null} */
let asking = null;

export const storedToken = () => localStorage.getItem(key);

export function forgetToken() {
  localStorage.removeItem(key);
  forget.hidden = true;
}

/** Resolves once a token is stored. @param {string} refusal why the last one would not do */
export function askToken(refusal) {
  asking ??= new Promise((resolve, reject) => {
    const notice = fixed("#token-refusal");
    notice.textContent = refusal;
    notice.hidden = !refusal;
    input.value = dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue) resolve();
      else reject(new Error("This needs the daemon's token."));
    };
    dialog.showModal();
  });
  return asking;
}

dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  localStorage.setItem(key, input.value.trim());
  forget.hidden = false;
  dialog.close("entered");
});
dialog.addEventListener("reset", () => dialog.close());
forget.addEventListener("click", forgetToken);
forget.hidden = !storedToken();
