"""Made-up office prose in each script that scanfold reads."""

ENGLISH = (
    "Thank you for your letter about the lease of the warehouse on Quay Street. We have read the "
    "draft with care, and we accept the new rent from the first of March. The roof still lets in "
    "water above the loading bay, so we ask that it be repaired before the winter. Our insurer "
    "also needs a copy of the last fire inspection. Please send both papers to the office in Port "
    "Example, where they will be signed and returned within a week."
)
OTHER_ENGLISH = (
    "Members of the garden committee met on Tuesday evening to plan next season. They agreed to "
    "buy eight benches, plant fruit trees along the eastern fence, and replace the broken pump "
    "behind the greenhouse. Volunteers should bring gloves, because thorny hedges must be trimmed "
    "first. Any money left over goes towards painting the shed."
)
GERMAN = (
    "Sehr geehrte Frau Müller, für Ihre Bestellung möchten wir uns herzlich bedanken. Die größeren "
    "Möbelstücke können wir spätestens im März liefern. Bitte prüfen Sie, ob die Straße für unsere "
    "Fahrzeuge zugänglich ist. Änderungen müssen wir zwölf Tage früher kennen, sonst fällt eine "
    "zusätzliche Gebühr an."
)
FRENCH = (
    "Nous avons bien reçu votre réclamation concernant la fenêtre abîmée. Notre société procédera "
    "à la réparation dès la première semaine de février. Veuillez préciser à quelle heure l'équipe "
    "pourra accéder au bâtiment. Les frais déjà réglés vous seront remboursés après vérification "
    "de la pièce."
)
POLISH = (
    "Dziękujemy za przesłanie umowy. Część towarów została już wysłana, a pozostałe będą gotowe w "
    "przyszłym miesiącu. Proszę sprawdzić, czy wszystkie załączniki są właściwe, oraz potwierdzić "
    "termin płatności."
)
TURKISH = (
    "Gönderdiğiniz sözleşme taslağı için teşekkür ederiz. Bütün koşulları dikkatle okuduk ve yeni "
    "kirayı kabul ediyoruz. Deponun çatısı hâlâ akıyor, kış gelmeden önce onarılmasını istiyoruz. "
    "İmzalı belgeleri bir hafta içinde şirketinize göndereceğiz."
)
SWEDISH = (
    "Tack för ert förslag till hyresavtal. Vi har läst alla villkor och godkänner den nya hyran "
    "från och med våren. Taket läcker fortfarande över lastkajen, så vi önskar att det åtgärdas "
    "före vintern. Båda handlingarna återsänds inom en vecka."
)
CHINESE = (
    "感谢贵公司寄来的合同草案。我们已经仔细阅读了全部条款，同意从三月一日起按照新的价格付款。"
    "仓库的屋顶仍然漏水，请在冬季到来之前安排维修。签字以后的文件将在一个星期之内寄回。"
)
TRADITIONAL = (
    "感謝貴公司寄來的合約草案。我們已經仔細閱讀了全部條款，同意從三月一日起按照新的價格付款。"
    "倉庫的屋頂仍然漏水，請在冬季到來之前安排維修。簽字以後的文件將在一個星期之內寄回。"
)
JAPANESE = (
    "契約書の案をお送りいただき、ありがとうございます。内容を確認し、三月からの新しい賃料に同意いたします。"
    "倉庫の屋根から雨が漏れていますので、冬になる前に修理をお願いします。署名した書類は一週間以内に返送します。"
)
KOREAN = (
    "보내 주신 계약서 초안을 잘 받았습니다. 모든 조항을 확인하였으며 새로운 임대료에 동의합니다. "
    "창고 지붕에서 아직 물이 새고 있으니 겨울이 오기 전에 수리해 주시기 바랍니다. "
    "서명한 서류는 일주일 안에 보내 드리겠습니다."
)
RUSSIAN = (
    "Благодарим вас за проект договора аренды склада. Мы внимательно прочитали все условия и "
    "согласны с новой ценой. Крыша по-прежнему протекает, поэтому просим закончить ремонт до "
    "наступления зимы. Подписанные документы вернём через неделю."
)
ARABIC = (
    "نشكركم على إرسال مشروع العقد إلى مكتب الشركة. لقد قرأنا جميع الشروط ونوافق على السعر الجديد "
    "من بداية الشهر القادم. نرجو منكم إصلاح سقف المخزن قبل فصل الشتاء. سوف نرسل الأوراق بعد "
    "التوقيع خلال أسبوع واحد."
)
HEBREW = (
    "תודה על טיוטת החוזה ששלחתם למשרד החברה. קראנו את כל התנאים ואנחנו מסכימים למחיר החדש מתחילת "
    "החודש הבא. אנא תקנו את גג המחסן לפני בוא החורף. את המסמכים החתומים נחזיר אליכם בתוך שבוע אחד."
)
VIETNAMESE = (
    "Cảm ơn quý công ty đã gửi bản dự thảo hợp đồng. Chúng tôi đã đọc kỹ tất cả điều khoản và đồng "
    "ý với mức giá mới. Mái nhà kho vẫn bị dột, đề nghị sửa chữa trước mùa mưa. Hồ sơ đã ký sẽ "
    "được gửi lại trong một tuần."
)
GREEK = (
    "Σας ευχαριστούμε για το σχέδιο της σύμβασης. Διαβάσαμε όλους τους όρους και συμφωνούμε με τη "
    "νέα τιμή. Παρακαλούμε να επισκευάσετε τη στέγη της αποθήκης πριν από τον χειμώνα."
)
THAI = (
    "ขอบคุณสำหรับร่างสัญญาเช่าโกดัง เราได้อ่านเงื่อนไขทั้งหมดแล้ว และยอมรับค่าเช่าใหม่ตั้งแต่เดือนมีนาคม "
    "หลังคายังรั่วอยู่ กรุณาซ่อมแซมก่อนถึงฤดูฝน เราจะส่งเอกสารที่ลงนามแล้วกลับไปภายในหนึ่งสัปดาห์"
)
