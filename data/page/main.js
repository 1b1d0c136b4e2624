// Draws the page that the data is for.

/** @type {Run | Survey | Comparison} */
const pageData = JSON.parse(elementWithId('data').textContent ?? '');
if (pageData.kind === 'run') new Timeline(pageData, elementWithId('charts'));
else if (pageData.kind === 'survey') showSurvey(pageData);
else showComparison(pageData);
