# Label words, by language and kind; labels.py says what each kind means.
# Case, accents, spaces and punctuation do not count, and the longest phrase wins.
en:
  own_date: invoice date, date of invoice, issue date, date of issue, date issued, issued on,
    bill date, billing date, receipt date, statement date, document date, credit note date,
    tax point, invoiced on, date of receipt, transaction date, date paid, billed on
  date: date, dated, date time
  made_on: as of, dated this, dated as of, entered into, made this, made on, effective as of,
    effective date, effective on, executed on
  other_date: due, due date, date due, due on, due by, payable by, pay by, delivery, delivery date,
    date of delivery, delivered, ship date, shipping date, shipped, order date, date of order,
    ordered, birth, date of birth, birth date, born, dob, arrival, arrival date, departure,
    departure date, check in, check out, expiry, expiry date, expires, expiration date, valid,
    until, before, period, service date, date of service, payment date, start date, end date,
    received, since, deadline, revised, letter dated, order dated, return by, next, printed
  invoice_number: invoice no, invoice number, invoice nr, invoice num, invoice id, inv no, bill no,
    bill number, credit note no, credit note number, invoice ref
  document_number: receipt no, receipt number, receipt id, document no, document number, doc no,
    ticket no, check no, slip no, statement no, statement number, quote no, quotation no, our ref,
    our reference, folio no, transaction no, transaction id, trans no, reference no, ref no,
    reference number
  number: "no, number, nr, n°, #"
  title: invoice, tax invoice, vat invoice, receipt, bill, credit note, ticket, check, chk,
    quotation, inv
  heading: letter, memo, memorandum, agreement, contract, statement, confidential, copy, original,
    page, welcome, thank, thanks, subject, re, order, exhibit, draft, facsimile, reminder, cashier,
    table, description, delivery note, paid, report
  grand_total: grand total, total due, amount due, total amount due, total payable, amount payable,
    total to pay, to pay, invoice total, invoice amount, rounded total, total rounded, net payable,
    nett total, total after rounding, gross total, total gross, total amount payable, please pay,
    due payable
  total: total, total amount, total paid, amount paid, balance due
  part: subtotal, net, excl, excluding, exclusive, ex, before tax, without, qty, quantity, items,
    item, discount, saving, savings, points, weight, hours, tendered, change, previous, rounding,
    deposit, due after, amount due after, total due after, total amount due after, if paid after,
    tip, gratuity, paid out, paid in,
    late
  tax: tax, taxes, vat, gst, sst, hst
  including: incl, inc, including, inclusive, includes, with, after
  payment: cash, card, credit card, visa, mastercard, amex, maestro
  sender: from, sold by, seller, supplier, vendor, issued by, bill from, service provider, sender
  addressee: to, bill to, billed to, invoice to, sold to, ship to, deliver to, attn, attention,
    customer, client, buyer, billing address, shipping address, delivery address, guest, guest name,
    recipient, cc
  honorific: mr, mrs, ms, miss, messrs, dr, prof
  salutation: dear, gentlemen
  legal_form: ltd, limited, llc, llp, inc, incorporated, corp, corporation, plc, company, co ltd,
    pty ltd, pvt ltd, pte ltd, private limited
  body: university, institute, institution, college, school, hospital, clinic, council, association,
    foundation, society, ministry, agency, authority, committee, commission, laboratories, hotel,
    restaurant, cafe, pharmacy, enterprise, enterprises, trading, group, associates, partners,
    city of, county of, cooperative, library, academy
  bank: bank, iban, bic, swift
  street: street, road, rd, avenue, ave, lane, drive, boulevard, blvd, floor, suite, po box,
    address, building
  contact: tel, telephone, phone, fax, email, www, telex, vat no, vat id, gst id, gst no, reg no
  closing: sincerely, yours, very truly yours, regards, kind regards, best regards, cordially,
    respectfully
de:
  own_date: rechnungsdatum, belegdatum, ausstellungsdatum, gutschriftsdatum, rechnung vom,
    ausgestellt am
  date: datum
  other_date: fällig, fälligkeit, fällig am, fälligkeitsdatum, zahlbar, zahlungsziel, bis,
    lieferdatum, lieferung, leistungsdatum, bestelldatum, auftragsdatum, bestellung,
    lieferscheindatum, geburtsdatum, geboren, geb, anreise, abreise, ankunft, gültig, zeitraum,
    leistungszeitraum, eingegangen, stand, schreiben vom, nachricht vom
  invoice_number: rechnungsnummer, rechnungsnr, rechnung nr, rechnung nummer, rech nr, re nr, rg nr,
    gutschriftsnummer, gutschrift nr
  document_number: belegnummer, belegnr, bon nr, bonnummer, quittung nr, aktenzeichen,
    geschäftszeichen, unser zeichen, angebotsnummer, dokumentnummer
  title: rechnung, handelsrechnung, schlussrechnung, teilrechnung, abschlagsrechnung, abrechnung,
    gutschrift, quittung, beleg, bon, angebot
  heading: lieferschein, seite, kopie, rechnungskopie, kundenbeleg, mahnung, betreff, vertrag, dank,
    willkommen, kassenbon, geschäftsführer
  grand_total: gesamtbetrag, rechnungsbetrag, rechnungssumme, gesamtsumme, endbetrag, endsumme,
    zu zahlen, zahlbetrag, bruttobetrag, summe brutto, gesamt brutto, bruttosumme,
    zu zahlender betrag,
    gutschriftsbetrag
  total: summe, gesamt, gesamtpreis
  part: zwischensumme, netto, nettobetrag, ohne, exkl, rabatt, skonto, anzahl, menge, rückgeld,
    übertrag
  tax: mwst, ust, umsatzsteuer, mehrwertsteuer, steuer
  including: inkl, inklusive, mit
  payment: bar, kartenzahlung, kreditkarte, ec karte, girocard, betrag
  sender: absender, lieferant, verkäufer, rechnungssteller, aussteller
  addressee: an, empfänger, rechnungsempfänger, warenempfänger, käufer, kunde, rechnungsadresse,
    rechnungsanschrift, lieferadresse, lieferanschrift, gast, zahlbar durch
  honorific: herr, herrn, frau, firma, familie
  salutation: sehr geehrte, sehr geehrter
  legal_form: gmbh, mbh, ag, kg, ohg, gbr, ug, e v, e k, eg, gmbh co kg, kgaa, se
  body: universität, hochschule, institut, ministerium, finanzamt, landratsamt, stadtwerke, verein,
    verband, stiftung, apotheke, praxis, kanzlei, klinik, stadt, gemeinde, landkreis, amtsgericht,
    bäckerei, metzgerei, gasthaus, gasthof
  bank: sparkasse, volksbank, bankverbindung
  street: straße, str, platz, weg, allee, postfach, gasse
  contact: telefon, telefax, ust id, ust idnr, steuernummer, hrb
  closing: mit freundlichen grüßen, freundliche grüße, mit besten grüßen, hochachtungsvoll
fr:
  own_date: date de facture, date de la facture, date de facturation, date facture, date d'émission,
    émise le
  other_date: échéance, date d'échéance, date limite, livraison, date de livraison,
    date de commande, date de naissance, né le, née le, arrivée, départ, jusqu'au, avant le,
    période, date de règlement
  invoice_number: facture n°, facture no, n° de facture, n° facture, numéro de facture,
    numéro de la facture, avoir n°
  document_number: ticket n°, reçu n°, nos réf, devis n°
  title: facture, avoir, reçu, devis
  heading: merci, bienvenue, objet, vente
  grand_total: total ttc, montant ttc, net à payer, total à payer, à payer, montant dû, total tvac,
    total t t c
  total: montant total
  part: sous total, ht, hors, remise, acompte
  tax: tva
  payment: carte bleue, carte bancaire, espèces, cb
  sender: expéditeur, fournisseur, vendeur, émetteur
  addressee: destinataire, facturé à, adresse de facturation, adresse de livraison, payable par
  honorific: monsieur, madame, mme
  legal_form: sarl, sas, sasu, s a, eurl, sprl
  body: université, ministère, mairie, pharmacie
  bank: banque
  street: rue, chemin, cedex, adresse
  contact: siret, siren, rcs
  closing: cordialement, veuillez agréer
es:
  own_date: fecha de factura, fecha factura, fecha de emisión, fecha de expedición
  date: fecha
  other_date: vencimiento, fecha de vencimiento, fecha de entrega, fecha de nacimiento, llegada,
    salida, hasta
  invoice_number: factura n°, factura no, n° factura, n° de factura, no factura, no de factura,
    número de factura, número factura
  document_number: folio
  number: número
  title: factura, factura simplificada, recibo
  heading: gracias
  grand_total: total a pagar, importe total, total factura, a pagar
  part: base, sin, descuento
  tax: iva
  including: incluido, con
  payment: efectivo, tarjeta
  sender: emisor, proveedor, remitente, datos del emisor
  addressee: cliente, destinatario, facturar a, datos del cliente, receptor
  honorific: sr, sra, señor, señora
  legal_form: s l, s l u, s a u, s a de c v
  body: universidad, ayuntamiento, restaurante, farmacia
  bank: banco
  street: calle, avenida, avda, plaza
  contact: cif, nif, teléfono
  closing: atentamente, un saludo
it:
  own_date: data fattura, data documento, data di emissione
  date: data
  other_date: scadenza, data scadenza, data di scadenza, consegna, data di nascita, arrivo,
    partenza
  invoice_number: fattura n, fattura nr, numero fattura, n fattura
  document_number: documento n, numero documento, scontrino n, prot n
  title: fattura, ricevuta, scontrino
  heading: grazie, documento commerciale
  grand_total: totale fattura, totale documento, totale complessivo, totale da pagare,
    netto a pagare
  total: totale
  part: subtotale, imponibile, sconto
  payment: contanti
  sender: mittente, fornitore
  addressee: spett le, spettabile
  legal_form: s r l, s p a, snc
  body: università, comune, ristorante
  bank: banca
  street: via, viale, piazza, corso
  contact: p iva, partita iva
  closing: cordiali saluti, distinti saluti
pt:
  own_date: data de emissão, data da fatura
  other_date: vencimento, data de vencimento, data de entrega, data de nascimento
  invoice_number: fatura n°, fatura no, número da fatura
  title: fatura, nota fiscal, fatura recibo, fatura simplificada
  grand_total: valor total
  legal_form: lda, ltda
  street: rua
  closing: atenciosamente
  addressee: exmo, exmos, exmo s sr s, adquirente
  sender: fornecedor, emitente
  heading: obrigado
nl:
  own_date: factuurdatum
  other_date: vervaldatum, leverdatum, orderdatum, besteldatum, geboortedatum, aankomst, vertrek
  invoice_number: factuurnummer, factuurnr
  document_number: ons kenmerk, bonnummer
  title: factuur
  grand_total: te betalen, totaalbedrag, factuurbedrag, algemeen totaal
  total: totaal
  part: subtotaal, exclusief, korting
  tax: btw
  including: inclusief
  addressee: aan, t a v, factuuradres, afleveradres
  honorific: dhr, mevr, de heer, mevrouw
  legal_form: b v, n v, vof, bvba
  body: gemeente, stichting, universiteit
  street: straat, postbus, laan
  contact: kvk
  closing: met vriendelijke groet, hoogachtend
pl:
  own_date: data wystawienia
  other_date: termin płatności, data sprzedaży, data dostawy, data urodzenia
  invoice_number: faktura nr, faktura vat nr, numer faktury, nr faktury
  title: faktura, faktura vat, paragon
  grand_total: do zapłaty, razem do zapłaty
  total: razem, suma
  tax: ptu
  sender: sprzedawca
  addressee: nabywca, odbiorca
  legal_form: sp z o o
  street: ul
  contact: nip
  closing: z poważaniem
cs:
  own_date: datum vystavení, dátum vystavenia
  other_date: datum splatnosti, dátum splatnosti, splatnost, datum narození, datum dodání
  invoice_number: číslo faktury, faktura č, daňový doklad č, faktúra č, faktúra číslo,
    faktura číslo
  document_number: číslo dokladu, doklad č, č dokl, účtenka č
  title: účtenka, daňový doklad
  grand_total: celkem k úhradě, k úhradě, k platbě, na úhradu, celkom k úhrade
  total: celkem, spolu, celkom
  part: bez, základ, mezisoučet
  tax: dph
  including: včetně
  sender: dodavatel, dodávateľ
  addressee: odběratel, odberateľ
  legal_form: s r o, spol s r o, a s
  contact: dič, ičo
  closing: s pozdravem
hr:
  own_date: datum računa, datum izdavanja
  other_date: dospijeće, datum dospijeća, datum isporuke
  invoice_number: broj računa, račun br, račun broj, račun št
  title: račun
  grand_total: sveukupno, za platiti, za plačilo
  total: ukupno, skupaj
  tax: pdv, ddv
  addressee: kupac
  legal_form: d o o, d d
  contact: oib
hu:
  own_date: számla kelte, kelt, kiállítás dátuma
  other_date: fizetési határidő, teljesítés
  invoice_number: számlaszám, számla sorszáma, sorszám
  title: számla
  grand_total: fizetendő, végösszeg
  total: összesen
  tax: áfa
  sender: eladó, szállító
  addressee: vevő
  legal_form: kft, zrt, nyrt
sv, da, nb:
  own_date: fakturadatum, fakturadato
  date: dato
  other_date: förfallodatum, förfallodag, forfaldsdato, forfallsdato, leveransdatum, leveringsdato
  invoice_number: fakturanummer, fakturanr, faktura nr
  title: kvitto, kvittering
  grand_total: att betala, at betale, å betale, til betaling
  total: sum, totalt, summa, i alt
  part: ekskl, eks
  tax: moms, mva
  legal_form: ab, aps, asa
  closing: med vänlig hälsning, med venlig hilsen, med vennlig hilsen
fi, et:
  own_date: laskun päivä, laskun päivämäärä, laskun pvm, arve kuupäev
  date: päivämäärä, pvm, kuupäev, päiväys
  other_date: eräpäivä, toimituspäivä, maksetähtaeg
  invoice_number: laskun numero, laskunro, arve nr, arve number
  title: lasku, kuitti, arve
  grand_total: maksettava, tasuda
  total: yhteensä, kokku
  part: veroton
  tax: alv, käibemaks
  legal_form: oy, oyj, oü
  sender: myyjä, müüja
  addressee: ostaja, ostja
tr:
  own_date: fatura tarihi
  date: tarih
  other_date: son ödeme tarihi, vade tarihi
  grand_total: genel toplam, ödenecek tutar
  total: toplam
  part: ara toplam
  tax: kdv
  addressee: sayın
  legal_form: ltd şti
ru, uk:
  own_date: дата выставления, дата составления, дата документа
  date: дата
  other_date: срок оплаты, оплатить до, дата рождения, дата поставки, дата народження
  invoice_number: счет no, счет на оплату no, счет фактура no, рахунок no
  document_number: исх no, чек no, приказ no, договор no, накладная no, акт no
  title: счет, рахунок, чек, приказ
  grand_total: всего к оплате, итого к оплате, к оплате, до сплати
  total: итого, итог, всего, разом, всього
  part: без, скидка
  tax: ндс, пдв
  including: с, з
  sender: поставщик, продавец, исполнитель, постачальник
  addressee: покупатель, заказчик, плательщик, кому, покупець
  legal_form: ооо, оао, зао, пао, ао, ип, тов
  body: министерство, служба, университет, администрация, агентство, міністерство
  bank: банк
  street: ул, улица, вул
  contact: тел, инн, огрн
  closing: с уважением, з повагою
ro:
  own_date: data emiterii, data facturii
  other_date: data scadenței, scadență, termen de plată
  invoice_number: factura nr, nr factura, număr factură
  grand_total: total de plată
  sender: furnizor
  addressee: cumpărător
  contact: cui
el:
  own_date: ημερομηνία έκδοσης
  date: ημερομηνία
  other_date: ημερομηνία λήξης, λήξη
  invoice_number: αριθμός τιμολογίου, αρ τιμολογίου
  document_number: αριθμός παραστατικού, αρ παραστατικού
  number: αριθμός
  title: τιμολόγιο, απόδειξη
  grand_total: πληρωτέο, γενικό σύνολο
  total: σύνολο
  part: καθαρή, έκπτωση
  tax: φπα
  addressee: πελάτης, προς
  legal_form: α ε, ο ε, επε, ικε
  contact: αφμ, τηλ
bg:
  own_date: дата на издаване
  other_date: падеж, срок за плащане
  invoice_number: фактура no
  title: фактура
  grand_total: сума за плащане
  total: общо
  tax: ддс
  sender: доставчик
  addressee: получател
  legal_form: оод, еоод
lt, lv:
  own_date: išrašymo data, rēķina datums
  date: datums
  other_date: apmokėti iki, apmaksas termiņš
  invoice_number: rēķins nr
  title: sąskaita faktūra, pvm sąskaita faktūra, rēķins
  grand_total: mokėti, kopā apmaksai
  total: iš viso, kopā
  tax: pvn
  sender: pardavėjas, piegādātājs
  addressee: pirkėjas, saņēmējs
  legal_form: uab, sia
ms, id:
  date: tarikh, tanggal
  total: jumlah
  legal_form: sdn bhd, bhd, berhad
  street: jalan
zh:
  own_date: 开票日期, 開票日期, 发文日期, 發文日期, 发票日期, 發票日期, 开立日期, 開立日期,
    账单日期, 签发日期, 签订日期, 簽訂日期, 交易时间, 交易時間, 结账时间, 单据日期
  date: 日期, 时间, 時間
  other_date: 到期, 到期日, 到期日期, 截止, 截止日期, 期限, 有效期, 出生, 出生日期, 交货日期,
    交貨日期, 送货日期, 付款日期, 入住, 入住日期, 离店, 离店日期, 订单日期, 发货日期, 印发,
    繳費期限, 缴费期限
  invoice_number: 发票号码, 發票號碼, 发票号, 发票编号, 發票編號, 发文字号, 發文字號
  document_number: 单号, 單號, 单据号, 单据编号, 账单号, 收据号, 收据编号, 收據編號, 小票号, 流水号,
    合同编号, 文号
  number: 编号, 編號, 号码
  title: 发票, 發票, 收据, 收據, 請款單, 销售单, 送货单, 对账单
  heading: 结账单, 预结单, 账单, 小票, 欢迎, 歡迎, 谢谢, 通知, 合同, 报价单, 報價單, 主旨, 正本,
    副本, 收银, 监制, 订单号
  kind_of_paper: 函, 文件, 公告, 書函, 令
  grand_total: 价税合计, 價稅合計, 总计, 總計, 应付, 應付, 应收, 應收, 应付金额, 總金額, 总金额,
    實付, 实付, 本期应缴, 應繳金額, 應繳總金額
  total: 合计, 总额, 總額, 实收, 實收
  part: 小计, 小計, 数量, 數量, 件数, 优惠, 折扣, 找零, 不含税, 未稅, 銷售額
  tax: 税额, 稅額, 營業稅
  including: 含税, 含稅
  payment: 现金, 微信, 支付宝
  sender: 销售方, 销售方信息, 销方, 賣方, 卖方, 供应商, 供應商, 开票单位, 收款单位, 发件人,
    發文機關
  addressee: 购买方, 购买方信息, 购方, 買方, 买方, 買受人, 客户, 客戶, 受文者, 收件人, 付款单位, 致
  addressed: 先生, 女士, 台启, 收
  salutation: 贵公司, 貴公司, 本公司, 我公司
  name: 名称, 名稱
  legal_form: 公司, 有限公司, 股份有限公司, 有限责任公司
  body: 事务所, 大学, 大學, 医院, 醫院, 中心, 政府, 委员会, 委員會, 协会, 協會, 酒店, 饭店, 餐厅, 超市, 店,
    局, 办公室, 办公厅
  bank: 开户行, 银行, 銀行
  street: 地址
  contact: 电话, 電話, 传真, 傳真, 统一编号, 統一編號, 纳税人识别号
ja:
  own_date: 発行日, 請求日, 発行年月日, 請求年月日, 領収日, 作成日, 見積日, 請求書発行日, 発行年月,
    取引日
  date: 日付, 日時
  other_date: 支払期限, 支払期日, 振込期限, 期日, 納期, 納品日, 生年月日, 有効期限, 注文日, 締日,
    期間, 支払日, 利用期間, 引落日, 振替日
  invoice_number: 請求書番号, 請求番号, 請求書no, 請求no
  document_number: 領収書番号, 領収書no, 領収証no, 伝票番号, 伝票no, レシートno, 見積番号,
    見積書番号, 文書番号, 納品書番号, 取引番号, 発行番号
  number: 番号
  title: 請求書, 領収書, 領収証, 見積書, 納品書, レシート
  heading: 件名, ありがとう, いらっしゃいませ, お知らせ, 担当
  grand_total: 請求金額, 請求額, 合計金額, 税込合計, 総合計, 総額, 領収金額, 見積金額, 支払金額,
    お会計
  total: 合計, お買上計, お買上げ計
  part: 税抜, 対象, 点数, お預り, お預かり, お釣, 値引, 前回, ポイント
  tax: 消費税, 税額, 外税, 内税
  including: 税込
  payment: 現金, クレジット
  sender: 発行者, 発行元, 請求元, 差出人
  addressee: 宛先, 請求先, 宛名, 納品先
  addressed: 御中, 様, 殿, 各位
  salutation: 拝啓, 貴社, 弊社
  legal_form: 株式会社, 有限会社, 合同会社, (株), (有), 社団法人, 財団法人, 医療法人
  body: 病院, 事務所, 市役所, 商店, 組合
  bank: 振込先
  street: 住所, 丁目
  contact: 登録番号, 電話番号
ko:
  own_date: 발행일, 발행일자, 작성일, 작성일자, 발급일, 발급일자, 청구일, 청구일자, 거래일시,
    거래일자, 시행일자, 판매일, 매출일, 매출일자, 결제일시, 승인일시
  date: 일자, 날짜, 일시
  other_date: 납부기한, 지급기한, 결제기한, 납기, 납기일, 납품일, 납품일자, 배송일, 생년월일,
    유효기간, 만기일, 기간, 접수
  invoice_number: 청구서번호, 청구번호, 송장번호, 계산서번호, 문서번호
  document_number: 영수증번호, 거래번호, 전표번호, 일련번호, 견적번호, 주문번호, 시행
  number: 번호
  title: 영수증, 청구서, 세금계산서, 견적서, 거래명세서
  heading: 감사합니다, 고객용, 제목, 대표자, 대표
  grand_total: 합계금액, 총합계, 청구금액, 결제금액, 총금액, 받을금액, 납부금액, 총액, 결제대상금액
  total: 합계, 총계
  part: 소계, 공급가액, 과세, 면세, 할인, 수량, 거스름돈, 받은금액
  tax: 부가세, 세액
  including: 포함
  payment: 현금, 신용카드, 카드, 결제, 승인금액
  sender: 공급자, 발신, 가맹점명, 매장명, 발행처, 판매자
  addressee: 공급받는자, 수신, 수신자, 받는분, 고객명
  addressed: 귀하, 귀중, 님
  name: 상호, 상호명, 법인명, 회사명, 업체명, 상호 법인명
  legal_form: 주식회사, 유한회사, (주), 사단법인, 재단법인
  body: 대학교, 병원, 협회, 공단, 식당, 약국, 시청, 구청
  bank: 은행, 입금계좌
  street: 주소
  contact: 전화, 전화번호, 사업자번호, 사업자등록번호, 등록번호
