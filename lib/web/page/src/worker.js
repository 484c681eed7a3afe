// Opens the task whose notification was tapped. It caches nothing, and sees no requests.
addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(`/#/task/${event.notification.tag}`));
});
