const form = document.querySelector("#replay form");

function show() {
  const step = form.elements.step.valueAsNumber;
  form.elements.shown.value = step;
  for (const pair of document.querySelectorAll("#replay .pair")) {
    pair.hidden = pair.dataset.rho !== form.elements.rho.value;
  }
  for (const panel of document.querySelectorAll("#replay .panel")) {
    const moves = panel.querySelectorAll(".move");
    moves.forEach((move, i) => {
      move.classList.toggle("later", i >= step);
      move.classList.toggle("now", i === step - 1);
    });
    panel.querySelector("output").value = moves[step - 1].dataset.note;
  }
}

form.addEventListener("input", show);
// After Back, Chromium refills the controls once this script has run, and sends no input event.
window.addEventListener("pageshow", show);
form.hidden = false;
show();
