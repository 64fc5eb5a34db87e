// Runs in the page. `window.lap(test)` resolves with the milliseconds from the user's last action,
// or from the end of an upload, until `test()` holds.
let start = 0;
const reset = () => (start = performance.now());
addEventListener("click", reset, true);
addEventListener("keydown", reset, true);

const send = XMLHttpRequest.prototype.send;
XMLHttpRequest.prototype.send = function (body) {
  this.addEventListener("load", reset);
  return send.call(this, body);
};

window.lap = (test) =>
  new Promise((resolve) => {
    const look = () => (test() ? resolve(performance.now() - start) : requestAnimationFrame(look));
    look();
  });

window.chart = () =>
  [...document.querySelectorAll(".stMain .js-plotly-plot .cartesianlayer")].at(-1)?.innerHTML;
window.idle = () => document.querySelector("[data-test-script-state=notRunning]") !== null;
