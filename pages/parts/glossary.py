"""A line of plain help for each term on screen."""

HELP = {
    "ECE": "Expected calibration error: the average gap between the stated probability and what "
    "happened, over bins of similar scores. Lower is better.",
    "Noise floor": "The ECE that a perfectly calibrated model would stay under 95% of the time on "
    "this many rows. An ECE below it may be pure chance.",
    "MCE": "Maximum calibration error: the largest gap in any bin. Noisy when a bin has few rows.",
    "Class-wise ECE": "Each class's ECE against the rest, averaged. It looks at every class's "
    "probability, not only the top one.",
    "Log loss": "The average surprise at the true label, in nats. It punishes confident mistakes, "
    "needs no bins, and ranks the methods. Lower is better.",
    "Brier": "The mean squared error of the probabilities. Lower is better.",
    "Accuracy": "The share of rows whose most probable class is the true one.",
    "AUC": "How often a positive (or right) row outscores a negative (or wrong) one. It measures "
    "ranking, not calibration.",
    "Slope": "From regressing the outcome on the log-odds. 1 is ideal; below 1 the probabilities "
    "are too extreme, above 1 too timid.",
    "Intercept, with slope": "The intercept of the regression that gives the slope. 0 is ideal.",
    "Intercept in the large": "The intercept with the slope fixed at 1, which clinical papers call "
    "the calibration intercept. 0 is ideal; above 0 the probabilities are too low.",
    "Observed : expected": "The positive (or right) rows over the sum of their probabilities. 1 is "
    "ideal; above 1 the probabilities are too low.",
    "Raw log loss": "The log loss before calibration.",
    "Avoidable loss": "The share of the tag's log loss that miscalibration causes.",
    "Verdict": "It allows for the number of groups or tags that were checked.",
    "Observed recall": "At the cut that just meets the target on the held-out rows.",
    "Observed precision": "At the cut that just meets the target on the held-out rows.",
    "Deployed recall": "At the threshold that Export saves, allowing for the choice of model.",
    "Deployed precision": "At the threshold that Export saves, allowing for the choice of model.",
    "Predictions changed": "The share of rows whose most probable class differs after calibration.",
    "Standing": "Methods tie within a margin too small to matter on these rows, and the simplest "
    "tied one is recommended. Models tie if the interval of their difference holds zero.",
    "Above the best": "Log loss minus that of the best, on the same rows.",
    "Precision": "Of the rows selected, the share that are positive. For the top label: accuracy "
    "among accepted rows.",
    "Recall": "Of the positive rows, the share selected. For the top label: the share of right "
    "answers kept.",
    "Specificity": "Of the negative rows, the share not selected.",
    "Coverage": "The share of rows whose set holds their true class.",
    "Evidence": "Guaranteed: an exact test passed. Approximate: it passed on an effective sample "
    "size, for weights or groups. Estimated: too few rows to prove the target.",
    "True rows": "The rows that a perfect rule would select.",
    "Scores": "Which of the segment's rows are off: all, or those with high or low scores.",
    "Selected": "The share of all rows at or above the threshold.",
    "Rule": "Guaranteed: meets the target on new rows, at the stated confidence. Empirical: just "
    "met it on these rows. Cautious: chosen like a guaranteed one, on rows that allow no promise.",
    "Confidence": "How often a threshold chosen this way really meets its target.",
    "True pos.": "Selected, and positive (or right).",
    "False pos.": "Selected, but negative (or wrong).",
    "False neg.": "Not selected, though positive (or right).",
    "True neg.": "Not selected, and negative (or wrong).",
    "Best target": "Where the target is out of reach: the highest one that is not.",
    "Miscalibration": "The part of the Brier score that a perfect rising map would remove.",
    "Discrimination": "How much the scores' ranking improves on always stating the base rate.",
    "Uncertainty": "The Brier score of always stating the base rate.",
    "Log-odds axis": "Spreads out scores that crowd near 0% and 100%, in bins that suit it. A rate "
    "of exactly 0% or 100% is drawn at the edge.",
}
