// All wipes move together, so that the same place can be compared in each.
addEventListener("input", ({ target }) => {
  const wipes = document.querySelector(".wipes");
  if (target.id === "zoom") {
    wipes.classList.toggle("zoomed", target.value !== "0");
    wipes.style.setProperty("--zoom", target.value / devicePixelRatio);
  } else {
    wipes.style.setProperty("--split", `${target.value}%`);
  }
});
